(method_declaration name: (_) @name parameters: (_) @parameters) @function
(constructor_declaration name: (_) @name parameters: (_) @parameters) @function @wired
(property_declaration name: (_) @name) @value
(class_declaration name: (_) @name) @type
(struct_declaration name: (_) @name) @type
(record_declaration name: (_) @name) @type
(enum_declaration name: (_) @name) @type
(interface_declaration name: (_) @name) @type
(lambda_expression) @scope

(method_declaration (attribute_list) @annotation)
; A base class or an interface may call its members by name, as game engines and web frameworks do.
(class_declaration (base_list) body: (_) @wired)
(modifier ["public" "protected"]) @exported.modifier
(modifier "private") @private.modifier
(parameter "=") @optional
(parameter_list "params") @variadic

(parameter name: (_) @local)
(variable_declarator name: (_) @local)

(identifier) @reference
(invocation_expression function: (_) @callee arguments: (_) @arguments)
(object_creation_expression type: (_) @callee arguments: (_) @arguments)

(using_directive) @ignore
(namespace_declaration name: (_) @namespace @ignore)
(file_scoped_namespace_declaration name: (_) @namespace @ignore)
(using_directive !name [(identifier) (qualified_name)] @import.source) @import.glob
(using_directive name: (_) @import.alias (qualified_name) @import.source)
