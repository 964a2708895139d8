(function_declaration name: (_) @name parameters: (_) @parameters) @function
(method_declaration receiver: (parameter_list (parameter_declaration type: (_) @owner)) name: (_) @name parameters: (_) @parameters) @function @wired
(method_elem name: (_) @name parameters: (_) @parameters) @function @declaration
(type_spec name: (_) @name) @type
(type_alias name: (_) @name) @type
(const_spec name: (identifier) @name) @value
(var_spec name: (identifier) @name) @value
(func_literal) @scope

(variadic_parameter_declaration) @variadic

(parameter_declaration name: (_) @local)
(short_var_declaration left: (expression_list (identifier) @local))
(range_clause left: (expression_list (identifier) @local))

[(identifier) (type_identifier)] @reference
(selector_expression field: (_) @member)
(call_expression function: (_) @callee arguments: (_) @arguments)
(variadic_argument) @spread
; A lone call may pass on several results.
(argument_list . (call_expression) @spread .)

(keyed_element . (literal_element (identifier) @ignore))
(import_spec name: (package_identifier)? @import.alias path: (_) @import.source)
(import_spec name: (dot) @import.glob path: (_) @import.source)
