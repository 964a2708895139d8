(method_declaration name: (_) @name parameters: (_) @parameters) @function
(constructor_declaration name: (_) @name parameters: (_) @parameters) @function @wired
(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type @exported
(enum_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(annotation_type_declaration name: (_) @name) @type
(field_declaration (modifiers "static") declarator: (variable_declarator name: (_) @name)) @value
(lambda_expression) @scope

(method_declaration (modifiers [(annotation) (marker_annotation)]) @annotation)
(modifiers ["public" "protected"]) @exported.modifier
(modifiers "private") @private.modifier
(spread_parameter) @variadic
(receiver_parameter) @receiver

(formal_parameter name: (_) @local)
(variable_declarator name: (_) @local)
(enhanced_for_statement name: (_) @local)

[(identifier) (type_identifier)] @reference
(method_invocation name: (_) @callee arguments: (_) @arguments)
(object_creation_expression type: (_) @callee arguments: (_) @arguments)

[(import_declaration) (package_declaration)] @ignore
(package_declaration [(identifier) (scoped_identifier)] @namespace)
(import_declaration (scoped_identifier) @import.source (asterisk)? @import.glob)
