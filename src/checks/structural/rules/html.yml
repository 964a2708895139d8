id: html-injection
title: A value is built into HTML without escaping
body: >-
  If the value can come from a user, markup in it becomes part of the page and its scripts run. Escape it, or set it as
  text.
priority: P2
confidence: 0.7
category: security
applies_to: production
needs_input: true
keywords: [innerhtml, outerhtml, adjacenthtml, document.write, res.send, 'markup(', mark_safe, render_template_string, 'response(', 'template.html(', html_safe, '$_']
fragments:
  ESCAPED: '(?i)escape|sanitiz|purify|encode|htmlspecialchars|htmlentities|\besc(_\w+)?\('
rules:
  - language: JavaScript
    utils:
      built:
        regex: '<\w'
        not: { regex: '<ESCAPED>' }
        any:
          - { kind: template_string, regex: '\$\{[a-z_]' }
          - { kind: binary_expression, regex: '["'']\s*\+\s*[a-z_]' }
    rule:
      any:
        - any: [{ kind: assignment_expression }, { kind: augmented_assignment_expression }]
          all: [{ has: { field: left, regex: '\.(inner|outer)HTML$' } }, { has: { field: right, matches: built } }]
        - kind: call_expression
          all:
            - has: { field: function, regex: '(^document\.write(ln)?|\.insertAdjacentHTML|^res\.send)$' }
            - has: { field: arguments, has: { matches: built } }
  - language: Python
    rule:
      kind: call
      regex: '<\w'
      not: { regex: '<ESCAPED>' }
      all:
        - has: { field: function, regex: '(^|\.)(Markup|mark_safe|render_template_string|HttpResponse|HTMLResponse)$' }
        - has:
            field: arguments
            has:
              nthChild: 1
              any:
                - { kind: string, has: { kind: interpolation, regex: '^\{[a-z_]' } }
                - { kind: binary_operator, has: { regex: '^[a-z_(]', not: { kind: string } } }
  - language: Go
    rule:
      kind: call_expression
      not: { regex: '<ESCAPED>' }
      regex: '^template\.HTML\((fmt\.Sprintf\(.*<\w.*%[sv]|.*<\w.*["`]\s*\+\s*[a-z])'
  - language: Ruby
    rule:
      kind: call
      regex: '^".*<\w.*#\{[a-z_@].*"\.html_safe$'
      not: { regex: '<ESCAPED>|#\{h[ (]' }
  - language: Php
    rule:
      kind: echo_statement
      regex: '\$_(GET|POST|REQUEST|COOKIE)\['
      not: { regex: '<ESCAPED>|\(int\)|intval|isset|\?' }
