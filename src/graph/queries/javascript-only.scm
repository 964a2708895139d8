; What JavaScript has and TypeScript's grammar spells otherwise.
(formal_parameters (identifier) @local)
(formal_parameters (assignment_pattern left: (identifier) @local))
(formal_parameters (assignment_pattern) @optional)
(formal_parameters (rest_pattern) @variadic)
