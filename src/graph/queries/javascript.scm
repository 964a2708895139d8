(function_declaration name: (_) @name parameters: (_) @parameters) @function
(generator_function_declaration name: (_) @name parameters: (_) @parameters) @function
(method_definition name: (_) @name parameters: (_) @parameters) @function
(variable_declarator name: (identifier) @name value: [(arrow_function parameters: (_) @parameters) (function_expression parameters: (_) @parameters)]) @function
(variable_declarator name: (identifier) @name) @value
(assignment_expression
  left: (member_expression object: (_) @_exports property: (_) @name @exported)
  right: [(arrow_function) (function_expression)]
  (#any-of? @_exports "exports" "module.exports")) @function
(class_declaration name: (_) @name) @type
(variable_declarator name: (identifier) @name value: (object)) @container
[(arrow_function) (function_expression)] @scope

(decorator) @annotation
(object (method_definition) @wired)
(export_statement) @exported
(method_definition name: (private_property_identifier) @private)
(export_specifier name: (_) @export.name)
(export_statement "default" [(identifier) @export.default (function_declaration name: (_) @export.default) (class_declaration name: (_) @export.default)])

(arrow_function parameter: (identifier) @local)
(catch_clause parameter: (identifier) @local)
(for_in_statement left: (identifier) @local)
(array_pattern (identifier) @local)
(pair_pattern value: (identifier) @local)
(shorthand_property_identifier_pattern) @local

[(identifier) (shorthand_property_identifier)] @reference
(member_expression property: (_) @member)
(call_expression function: (_) @callee arguments: (arguments) @arguments)
(new_expression constructor: (_) @callee arguments: (_) @arguments)
(spread_element) @spread

(import_statement) @ignore
(export_statement source: (_)) @ignore
(import_statement (import_clause (identifier) @import.default) source: (string (string_fragment) @import.source))
(import_statement (import_clause (namespace_import (identifier) @import.alias)) source: (string (string_fragment) @import.source))
(import_statement
  (import_clause (named_imports (import_specifier name: (_) @import.name alias: (_)? @import.alias)))
  source: (string (string_fragment) @import.source))
(export_statement
  (export_clause (export_specifier name: (_) @import.name alias: (_)? @import.alias))
  source: (string (string_fragment) @import.source))
(export_statement (namespace_export (identifier) @import.alias) source: (string (string_fragment) @import.source))
(export_statement "*" @import.glob source: (string (string_fragment) @import.source))
(variable_declarator
  name: [(identifier) @import.alias (object_pattern (shorthand_property_identifier_pattern) @import.name)]
  value: (call_expression function: (identifier) @_require arguments: (arguments (string (string_fragment) @import.source)))
  (#eq? @_require "require")) @ignore
