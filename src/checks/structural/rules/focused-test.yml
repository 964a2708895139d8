id: focused-test
title: A focused test switches off the others
body: The runner skips every test that is not focused and still reports success, so failures go unnoticed. Remove the focus.
priority: P1
confidence: 0.95
category: testing
applies_to: tests
keywords: [.only, fit, fdescribe, fcontext, fwhen]
rules:
  - language: JavaScript
    rule:
      pattern: $RUN.only
      any: [{ inside: { kind: call_expression, field: function } }, { inside: { kind: member_expression, regex: '\.each$' } }]
    constraints:
      RUN: { regex: '^(it|test|describe|context|suite|test\.describe)$' }
    fix: $RUN
  - language: JavaScript
    rule:
      kind: identifier
      pattern: $FOCUSED
      regex: '^f(it|describe)$'
      inside: { kind: call_expression, field: function, regex: '^\w+\(\s*["''`]' }
    transform:
      RUN: { substring: { source: $FOCUSED, startChar: 1 } }
    fix: $RUN
  - language: Ruby
    rule:
      kind: identifier
      pattern: $FOCUSED
      regex: '^f(it|describe|context)$'
      inside: { kind: call, field: method, has: { field: block, kind: do_block } }
    transform:
      RUN: { substring: { source: $FOCUSED, startChar: 1 } }
    fix: $RUN
  - language: Go
    rule:
      kind: identifier
      pattern: $FOCUSED
      regex: '^F(It|Describe|Context|When)$'
      inside: { kind: call_expression, field: function }
    transform:
      RUN: { substring: { source: $FOCUSED, startChar: 1 } }
    fix: $RUN
