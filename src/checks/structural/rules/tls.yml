# Behind a condition it is a setting that the user chose, so only unconditional code is reported.
id: tls-disabled
title: Certificate verification is switched off
body: >-
  Anyone on the network path can then pose as the server, and read or change what is sent. Leave verification on, and
  trust a private certificate by adding its authority.
priority: P1
confidence: 0.85
category: security
applies_to: production
keywords: ['verify=', 'verify =', _unverified_, cert_none, _unauthorized, rejectunauthorized, insecureskipverify, danger_accept, hostnameverifier, validationcallback, verify_none, curlopt_ssl]
rules:
  - language: Python
    rule:
      kind: keyword_argument
      regex: '^verify\s*=\s*False$'
      inside:
        kind: argument_list
        inside: { kind: call, has: { field: function, regex: '(?i)requests|httpx|session|client|boto|\.(get|post|put|patch|delete|head|request)$' } }
      not: { inside: { kind: if_statement, stopBy: end } }
    fix: verify=True
  - language: Python
    rule:
      any: [{ pattern: ssl._create_unverified_context() }, { pattern: $_.verify_mode = ssl.CERT_NONE }]
      not: { inside: { kind: if_statement, stopBy: end } }
  - language: JavaScript
    rule:
      kind: pair
      regex: '^rejectUnauthorized\s*:\s*false$'
      not: { inside: { any: [{ kind: if_statement }, { kind: ternary_expression }], stopBy: end } }
    fix: 'rejectUnauthorized: true'
  - language: JavaScript
    rule:
      kind: assignment_expression
      regex: '^process\.env\W+NODE_TLS_REJECT_UNAUTHORIZED\W*=\s*\W?0\W?$'
      not: { inside: { kind: if_statement, stopBy: end } }
  - language: Go
    rule:
      kind: 'true'
      inside: { any: [{ kind: keyed_element }, { kind: assignment_statement }], stopBy: { kind: literal_value }, regex: '^[\w.]*InsecureSkipVerify\s*[:=]\s*true$' }
      not:
        any:
          - inside: { any: [{ kind: if_statement }, { kind: expression_case }], stopBy: end }
          # Go skips its own check in this way in order to run a custom one.
          - inside: { kind: literal_value, stopBy: end, regex: 'VerifyPeerCertificate|VerifyConnection' }
    fix: 'false'
  - language: Rust
    rule:
      kind: boolean_literal
      regex: '^true$'
      inside: { kind: arguments, follows: { regex: '\.danger_accept_invalid_(certs|hostnames)$' } }
      not: { inside: { any: [{ kind: if_expression }, { kind: match_arm }], stopBy: end } }
    fix: 'false'
  - language: Java
    rule:
      any:
        - { pattern: NoopHostnameVerifier.INSTANCE }
        - { kind: method_invocation, regex: '[hH]ostnameVerifier\(\s*\(\w+,\s*\w+\)\s*->\s*true\s*\)$' }
      not: { inside: { kind: if_statement, stopBy: end } }
  - language: CSharp
    rule:
      kind: assignment_expression
      regex: '^[\w.]*Certificate\w*ValidationCallback\s*\+?=\s*(\(.*\)\s*=>\s*true|.*DangerousAcceptAnyServerCertificateValidator)$'
      not: { inside: { kind: if_statement, stopBy: end } }
  - language: Ruby
    rule:
      kind: scope_resolution
      regex: '^OpenSSL::SSL::VERIFY_NONE$'
      not: { inside: { any: [{ kind: if }, { kind: unless }, { kind: if_modifier }, { kind: unless_modifier }, { kind: conditional }], stopBy: end } }
    fix: OpenSSL::SSL::VERIFY_PEER
  - language: Php
    rule:
      any: [{ kind: function_call_expression }, { kind: array_element_initializer }]
      regex: '^(curl_setopt\(\$\w+,\s*)?CURLOPT_SSL_VERIFY(PEER|HOST)\s*(,|=>)\s*(false|0)\)?$'
      not: { inside: { kind: if_statement, stopBy: end } }
  - language: C
    rule:
      kind: call_expression
      regex: '^curl_easy_setopt\(\w+,\s*CURLOPT_SSL_VERIFY(PEER|HOST),\s*0L?\)$'
      not: { inside: { kind: if_statement, stopBy: end } }
