id: shell-injection
title: A value is built into a shell command
body: >-
  The shell reads the value as code: a space splits it, and `;` or `$(…)` in it runs another command. Pass the program
  and its arguments as a list, without a shell.
priority: P1
confidence: 0.7
category: security
applies_to: production
needs_input: true
keywords: ['system(', 'system "', popen, 'shell=', 'shell =', getoutput, getstatusoutput, child_process, '"-c"', 'exec(', 'exec "', 'spawn "', 'spawn("', passthru, '#{']
fragments:
  QUOTED: '(?i)quote|escape'
rules:
  - language: Python
    utils:
      built:
        not: { regex: '<QUOTED>' }
        any:
          - { kind: string, has: { kind: interpolation, regex: '^\{[a-z_]' } }
          - { kind: binary_operator, has: { regex: '^[a-z_(]', not: { kind: string } } }
          - pattern: $_.format($$$)
    rule:
      kind: call
      has: { field: arguments, has: { nthChild: 1, matches: built } }
      any:
        - has: { field: function, regex: '^(os\.(system|popen)|subprocess\.get(status)?output)$' }
        - has: { field: arguments, has: { kind: keyword_argument, regex: '^shell\s*=\s*True$' } }
  - language: JavaScript
    rule:
      kind: call_expression
      inside: { kind: program, stopBy: end, regex: 'child_process' }
      all:
        - has: { field: function, regex: '^((child_process|childProcess|cp|require\(.*\))\.)?exec(Sync)?$' }
        - has:
            field: arguments
            has:
              nthChild: 1
              not: { regex: '<QUOTED>' }
              any:
                - { kind: template_string, regex: '\$\{[a-z_]' }
                - { kind: binary_expression, regex: '["'']\s*\+\s*[a-z_]' }
  - language: Go
    rule:
      kind: call_expression
      not: { regex: '<QUOTED>' }
      regex: '^exec\.Command(Context)?\((\w+,\s*)?"(/\S*/)?(ba)?sh",\s*"-c",\s*(fmt\.Sprintf\(|".*"\s*\+\s*[a-z])'
  - language: Rust
    rule:
      kind: call_expression
      not: { any: [{ regex: '<QUOTED>' }, { has: { field: function, regex: 'format!' } }] }
      regex: '(?s)Command::new\("(/\S*/)?(ba)?sh"\).*"-c".*format!\('
  - language: Java
    rule:
      any: [{ kind: method_invocation }, { kind: object_creation_expression }]
      has: { field: arguments, regex: '"(/\S*/)?(ba)?sh",\s*"-c",\s*".*"\s*\+\s*[a-z]', not: { regex: '<QUOTED>' } }
  - language: Ruby
    rule:
      not: { regex: '<QUOTED>' }
      any:
        - { kind: subshell, regex: '#\{[a-z_@]' }
        - { kind: call, regex: '^(system|exec|spawn)[ (]\s*"[^"]*#\{[a-z_@][^"]*"\s*\)?$' }
  - language: Php
    rule:
      kind: function_call_expression
      not: { regex: '<QUOTED>' }
      regex: '^\\?(exec|system|shell_exec|passthru|popen)\(\s*("[^"]*\$[a-z_]|["''][^,]*\.\s*\$[a-z_])'
