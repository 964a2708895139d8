(class_specifier name: (_) @name body: (_)) @type
(alias_declaration name: (_) @name) @type
(field_declaration declarator: [
  (function_declarator declarator: (_) @name parameters: (_) @parameters)
  (pointer_declarator (function_declarator declarator: (_) @name parameters: (_) @parameters))
]) @function @declaration
(lambda_expression) @scope

(namespace_definition !name) @private
(optional_parameter_declaration) @optional
(variadic_parameter_declaration) @variadic
(parameter_list "...") @variadic

(reference_declarator (identifier) @local)
(namespace_identifier) @reference
(call_expression function: (field_expression field: (field_identifier) @member))
(parameter_pack_expansion) @spread
