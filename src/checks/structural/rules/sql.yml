# Only a hole where a value belongs is reported. Table and column names cannot be parameters, so building those is normal.
id: sql-injection
title: A value is built into an SQL statement
body: >-
  If the value can come from a user, a quote in it changes the statement, which lets them read or alter other data.
  Pass it as a parameter of the query.
priority: P1
confidence: 0.7
category: security
applies_to: production
keywords: ['select ', "select\n", "select\r", 'delete from', '"update ', "'update ", '`update ', '  update ', 'insert into']
fragments:
  STATEMENT: '(?is)\b(select\s.+\sfrom\s.+\bwhere|delete\s+from\s.+\bwhere|update\s.+\sset|insert\s+into\s.+\bvalues)\b'
  # What stands just before a value.
  VALUE: '(?is)(\s(where|and|or|set)\s[^;]*?(=|<|>|\slike\s)|\bvalues\s*\((.*,)?)\s*(\\?[''"])?%?'
  # A hole named in capitals is a constant, and one that names placeholders holds no value.
  NAME: '(?-i)[a-z_]'
  HARMLESS: '(?i)placeholder|qmarks|escape|quote|\bbind|\$\{?\d'
rules:
  - language: Python
    rule:
      all: [{ regex: '<STATEMENT>' }, { not: { regex: '<HARMLESS>' } }]
      any:
        - { kind: string, regex: '<VALUE>\{<NAME>', has: { kind: interpolation } }
        - { kind: concatenated_string, regex: '<VALUE>\{<NAME>', has: { kind: interpolation, stopBy: end } }
        - { pattern: $TEXT % $_, regex: '<VALUE>%(\(\w+\))?s.*%\s*\(?<NAME>' }
        - { pattern: $TEXT.format($$$), regex: '<VALUE>\{.*format\(\s*<NAME>' }
        - { pattern: $_ + $_, regex: '<VALUE>["'']\s*\+\s*<NAME>', not: { inside: { kind: binary_operator } } }
  - language: JavaScript
    rule:
      all: [{ regex: '<STATEMENT>' }, { not: { regex: '<HARMLESS>' } }]
      any:
        # A tagged template passes its values as parameters.
        - { kind: template_string, regex: '<VALUE>\$\{<NAME>', not: { inside: { kind: call_expression } } }
        - { pattern: $_ + $_, regex: '<VALUE>["'']\s*\+\s*<NAME>', not: { inside: { kind: binary_expression } } }
  - language: Go
    rule:
      all: [{ regex: '<STATEMENT>' }, { not: { regex: '<HARMLESS>' } }]
      any:
        - { kind: call_expression, has: { field: function, regex: '^fmt\.Sprintf$' }, regex: '<VALUE>%[sv]' }
        - { kind: binary_expression, regex: '<VALUE>["`]\s*\+\s*<NAME>', not: { inside: { kind: binary_expression } } }
  - language: Java
    rule:
      all: [{ regex: '<STATEMENT>' }, { not: { regex: '<HARMLESS>' } }]
      any:
        - { kind: binary_expression, regex: '<VALUE>"\s*\+\s*<NAME>', not: { inside: { kind: binary_expression } } }
        - { pattern: String.format($$$), regex: '<VALUE>%s' }
  - language: CSharp
    rule:
      all: [{ regex: '<STATEMENT>' }, { not: { regex: '<HARMLESS>' } }]
      any:
        - kind: interpolated_string_expression
          regex: '<VALUE>\{<NAME>'
          # Entity Framework turns the holes of these into parameters.
          not: { inside: { kind: invocation_expression, stopBy: end, has: { field: function, regex: '(Sql|SqlQuery|Interpolated)(Async)?(<.*>)?$' } } }
        - { kind: binary_expression, regex: '<VALUE>"\s*\+\s*<NAME>', not: { inside: { kind: binary_expression } } }
  - language: Rust
    rule:
      all: [{ regex: '<STATEMENT>' }, { not: { regex: '<HARMLESS>' } }, { regex: '<VALUE>\{(\}|<NAME>)' }]
      kind: macro_invocation
      has: { field: macro, regex: '^format$' }
  - language: Ruby
    rule:
      all: [{ regex: '<VALUE>#\{<NAME>' }, { not: { regex: '<HARMLESS>' } }, { regex: '<STATEMENT>' }]
      kind: string
      has: { kind: interpolation }
  - language: Php
    rule:
      all: [{ regex: '<STATEMENT>' }, { not: { regex: '<HARMLESS>|\(int\)|intval' } }]
      any:
        - { kind: encapsed_string, regex: '<VALUE>\{?\$<NAME>' }
        - { kind: binary_expression, regex: '<VALUE>["'']\s*\.\s*\$<NAME>', not: { inside: { kind: binary_expression } } }
