; What C has and C++'s grammar spells otherwise.
(variadic_parameter) @variadic
