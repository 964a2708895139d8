(function_definition name: (_) @name parameters: (_) @parameters) @function
(method_declaration name: (_) @name parameters: (_) @parameters) @function
(class_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(trait_declaration name: (_) @name) @type @wired
(enum_declaration name: (_) @name) @type
(const_element . (name) @name) @value
[(anonymous_function) (arrow_function)] @scope

(method_declaration (attribute_list) @annotation)
(method_declaration (visibility_modifier) @_access name: (_) @private (#eq? @_access "private"))
(simple_parameter default_value: (_)) @optional
(property_promotion_parameter default_value: (_)) @optional
(variadic_parameter) @variadic

(name) @reference
(function_call_expression function: (_) @callee arguments: (_) @arguments)
(member_call_expression name: (_) @callee arguments: (_) @arguments)
(scoped_call_expression name: (_) @callee arguments: (_) @arguments)
(object_creation_expression [(name) (qualified_name)] @callee (arguments) @arguments)
(argument (variadic_unpacking)) @spread
(variadic_placeholder) @spread

[(namespace_use_declaration) (variable_name)] @ignore
(namespace_definition name: (_) @namespace @ignore)
(namespace_use_clause . [(name) (qualified_name)] @import.source alias: (_)? @import.alias)
(namespace_use_declaration (namespace_name) @import.prefix (namespace_use_group) @import.group)
