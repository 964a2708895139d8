(function_definition name: (_) @name parameters: (_) @parameters) @function
(class_definition name: (_) @name) @type
(module (expression_statement (assignment left: (identifier) @name) @value))
(class_definition superclasses: (argument_list (_)) body: (_) @wired)
(lambda) @scope

(decorator) @annotation
[(default_parameter) (typed_default_parameter)] @optional
(parameters [(list_splat_pattern) (dictionary_splat_pattern)] @variadic)
(typed_parameter [(list_splat_pattern) (dictionary_splat_pattern)]) @variadic
[(keyword_separator) (positional_separator)] @receiver
(class_definition body: (block (function_definition parameters: (parameters . (_) @receiver))))
(parameters (comment) . (identifier) @receiver (#any-of? @receiver "self" "cls"))

(parameters (identifier) @local)
(lambda_parameters (identifier) @local)
(typed_parameter . (identifier) @local)
(default_parameter name: (identifier) @local)
(typed_default_parameter name: (identifier) @local)
(assignment left: (identifier) @local)
(for_statement left: (identifier) @local)
(for_in_clause left: (identifier) @local)
(named_expression name: (identifier) @local)
(pattern_list (identifier) @local)
(tuple_pattern (identifier) @local)
(as_pattern_target (identifier) @local)

(identifier) @reference
(call function: (_) @callee arguments: (argument_list) @arguments)
[(list_splat) (dictionary_splat)] @spread

[(import_statement) (import_from_statement)] @ignore
(keyword_argument name: (_) @ignore)
(import_statement name: (dotted_name . (identifier) @import.source))
(import_statement name: (aliased_import name: (_) @import.source alias: (_) @import.alias))
(import_from_statement module_name: (_) @import.source name: (dotted_name) @import.name)
(import_from_statement module_name: (_) @import.source name: (aliased_import name: (_) @import.name alias: (_) @import.alias))
(import_from_statement module_name: (_) @import.source (wildcard_import) @import.glob)
