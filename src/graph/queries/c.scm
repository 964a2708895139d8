(function_definition declarator: [
  (function_declarator declarator: (_) @name parameters: (_) @parameters)
  (_ (function_declarator declarator: (_) @name parameters: (_) @parameters))
  (_ (pointer_declarator (function_declarator declarator: (_) @name parameters: (_) @parameters)))
]) @function
(declaration declarator: [
  (function_declarator declarator: (identifier) @name parameters: (_) @parameters)
  (pointer_declarator (function_declarator declarator: (identifier) @name parameters: (_) @parameters))
]) @function @declaration
(struct_specifier name: (_) @name body: (_)) @type
(enum_specifier name: (_) @name body: (_)) @type
(union_specifier name: (_) @name body: (_)) @type
(type_definition declarator: (type_identifier) @name) @type
(preproc_def name: (_) @name) @value
(preproc_function_def name: (_) @name) @value

(translation_unit (function_definition (storage_class_specifier) @_storage (#eq? @_storage "static")) @private)
(function_definition (attribute_specifier)) @wired
(parameter_declaration type: (primitive_type) @_void !declarator (#eq? @_void "void")) @receiver

(parameter_declaration declarator: (identifier) @local)
(declaration declarator: (identifier) @local)
(init_declarator declarator: (identifier) @local)
(pointer_declarator declarator: (identifier) @local)

[(identifier) (type_identifier)] @reference
(call_expression function: (_) @callee arguments: (_) @arguments)

(preproc_include path: (string_literal) @import.source) @import.glob
