(function_signature name: (_) @name parameters: (_) @parameters) @function @declaration
(method_signature name: (_) @name parameters: (_) @parameters) @function @declaration
(abstract_class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(type_alias_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type

(method_definition (accessibility_modifier) @_access name: (_) @private (#eq? @_access "private"))
(optional_parameter) @optional
(required_parameter value: (_)) @optional
(required_parameter pattern: (rest_pattern)) @variadic
(required_parameter pattern: (this)) @receiver

(required_parameter pattern: (identifier) @local)
(optional_parameter pattern: (identifier) @local)
(type_identifier) @reference
