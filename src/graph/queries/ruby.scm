(method name: (_) @name parameters: (_)? @parameters) @function
(singleton_method name: (_) @name parameters: (_)? @parameters) @function
(class name: (_) @name) @type
(module name: (_) @name) @type
(assignment left: (constant) @name) @value
[(block) (do_block)] @scope

[(optional_parameter) (keyword_parameter)] @optional
[(splat_parameter) (hash_splat_parameter) (forward_parameter)] @variadic
(block_parameter) @receiver

(method_parameters (identifier) @local)
(block_parameters (identifier) @local)
(optional_parameter name: (_) @local)
(keyword_parameter name: (_) @local)
(assignment left: (identifier) @local)

[(identifier) (constant)] @reference
(call method: (_) @callee arguments: (_) @arguments)
[(splat_argument) (hash_splat_argument) (block_argument) (forward_argument) (pair)] @spread

(call
  method: (identifier) @_require
  arguments: (argument_list (string (string_content) @import.source))
  (#any-of? @_require "require" "require_relative")) @import.glob
