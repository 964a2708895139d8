(function_item name: (_) @name parameters: (_) @parameters) @function
(function_signature_item name: (_) @name parameters: (_) @parameters) @function @declaration
(macro_definition name: (_) @name) @value
(const_item name: (_) @name) @value
(static_item name: (_) @name) @value
(struct_item name: (_) @name) @type
(enum_item name: (_) @name) @type
(union_item name: (_) @name) @type
(type_item name: (_) @name) @type
(trait_item name: (_) @name) @type @wired
(impl_item type: (_) @name) @container
(impl_item trait: (_)) @wired
(mod_item body: (_)) @module

(attribute_item) @annotation
(extern_modifier) @wired
((visibility_modifier) @exported.modifier (#eq? @exported.modifier "pub"))
(self_parameter) @receiver

(parameter pattern: (identifier) @local)
(let_declaration pattern: (identifier) @local)
(for_expression pattern: (identifier) @local)
(closure_parameters (identifier) @local)
(tuple_pattern (identifier) @local)
(tuple_struct_pattern "(" (identifier) @local)
(shorthand_field_identifier) @local

[(identifier) (type_identifier)] @reference
(call_expression function: (field_expression field: (field_identifier) @member))
(call_expression function: (_) @callee arguments: (_) @arguments)

[(use_declaration) (attribute_item) (inner_attribute_item) (lifetime)] @ignore
(mod_item name: (_) @ignore)
(use_declaration argument: [(identifier) (scoped_identifier)] @import.source)
(use_list [(identifier) (scoped_identifier) (self)] @import.source)
(use_as_clause path: (_) @import.source alias: (_) @import.alias)
(use_wildcard (_) @import.source) @import.glob
(scoped_use_list path: (_) @import.prefix list: (_) @import.group)
