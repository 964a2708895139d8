; The grammar has no node for a list of parameters, so the function stands for it.
(function_declaration name: (simple_identifier) @name) @function @parameters
(protocol_function_declaration name: (simple_identifier) @name) @function @parameters @declaration
(init_declaration "init" @name @wired) @function @parameters
(class_declaration name: (type_identifier) @name) @type
(class_declaration "extension" name: (user_type) @name) @container
(protocol_declaration name: (type_identifier) @name) @type
(typealias_declaration "typealias" . (type_identifier) @name) @type
(property_declaration name: (pattern bound_identifier: (simple_identifier) @name)) @value
[(lambda_literal) (computed_property) (deinit_declaration) (willset_didset_block)] @scope

(function_declaration (modifiers [(attribute) (member_modifier)]) name: (simple_identifier) @wired)
(modifiers (visibility_modifier ["public" "open"])) @exported.modifier
(modifiers (visibility_modifier ["private" "fileprivate"]) @_access (#not-match? @_access "set")) @private.modifier
(class_declaration (modifiers (visibility_modifier "public")) "extension") @exported

(parameter (simple_identifier) @local)
(lambda_parameter name: (simple_identifier) @local)
(pattern (simple_identifier) @local)
(if_statement bound_identifier: (simple_identifier) @local)
(guard_statement bound_identifier: (simple_identifier) @local)
(enum_entry name: (simple_identifier) @ignore)
[(value_argument_label) (import_declaration)] @ignore

[(simple_identifier) (type_identifier)] @reference
(call_expression . (_) @callee (call_suffix (value_arguments) @arguments))
(call_suffix (value_arguments) @arguments (lambda_literal) @closure)
(call_expression (call_expression (call_suffix (value_arguments) @arguments)) (call_suffix (lambda_literal) @closure))
; `pay(to:)` names a function without calling it.
(value_argument reference_specifier: (_)) @spread
