(function_declaration (simple_identifier) @name (function_value_parameters) @parameters) @function
(class_declaration (type_identifier) @name) @type
(object_declaration (type_identifier) @name) @type
(type_alias (type_identifier) @name) @type
(property_declaration (variable_declaration (simple_identifier) @name)) @value
(class_parameter (binding_pattern_kind) (simple_identifier) @name) @value
[(lambda_literal) (anonymous_function) (anonymous_initializer) (secondary_constructor) (getter) (setter) (object_literal)] @scope

(function_declaration (modifiers [(annotation) (member_modifier) (function_modifier "operator")]) (simple_identifier) @wired)
(source_file) @exported
(modifiers (visibility_modifier "private")) @private.modifier
(modifiers (visibility_modifier "internal")) @internal.modifier

(parameter (simple_identifier) @local)
(class_parameter (simple_identifier) @local)
(variable_declaration (simple_identifier) @local)
(catch_block (simple_identifier) @local)
(value_argument . (simple_identifier) @ignore . "=")

[(simple_identifier) (type_identifier) (interpolated_identifier)] @reference
(call_expression . (_) @callee (call_suffix (value_arguments) @arguments))
(call_suffix (value_arguments) @arguments (annotated_lambda) @closure)
(call_expression (call_expression (call_suffix (value_arguments) @arguments)) (call_suffix (annotated_lambda) @closure))
(value_argument (spread_expression)) @spread

[(import_header) (package_header)] @ignore
(package_header (identifier) @namespace)
(import_header (identifier) @import.source (import_alias (type_identifier) @import.alias)? (wildcard_import)? @import.glob)
