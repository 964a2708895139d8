# `flow/sinks.rs` says what the fields of a sink mean.
id: html-injection
title: A value is built into HTML without escaping
body: >-
  If the value can come from a user, markup in it becomes part of the page and its scripts run. Escape it, or set it as
  text.
priority: P2
confidence: 0.7
category: security
applies_to: production
read_by: html
keywords: ['</', '<a ', '<p>', '<b>', '<br', '<h1', '<div', '<li', '<span', '<img', '<input', html, document.write, 'markup(', mark_safe, render_template_string, 'raw(', 'response.write', '$_']
sinks:
  # These are often no page at all, so only a part of a request counts.
  - { at: '(?i)(^|\.)(return|print(f|ln)?|write(ln|line|String)?|<<)$', takes: any, from: request }
  - { language: JavaScript, at: '^((inner|outer)HTML|__html|srcdoc)=$|^document\.write(ln)?$|\)\.html$|bypassSecurityTrustHtml$', bare: true }
  - { language: JavaScript, at: '\.insertAdjacentHTML$', takes: any }
  - { language: JavaScript, at: '(?s)^(\$|jQuery)$|\$.*\.(html|append|prepend|before|after|replaceWith)$' }
  - { language: JavaScript, at: '(?s)^(res|response|reply)\b.*\.(send|end|write)$|^c\.html$' }
  - { language: JavaScript, at: '^(body=|Response)$', from: request }
  - { language: Python, at: '(^|\.)(Markup|mark_safe|render_template_string)$', bare: true }
  - { language: Python, at: '(^|\.)((Http|HTML)?Response|make_response|format_html)$' }
  - { language: Go, at: '^template\.HTML$', bare: true }
  - { language: Go, at: '^w\.Write$|^fmt\.Fprint(f|ln)?$|^io\.WriteString$', takes: any, with: '^(w\.|[\w.]+\(w,)', in_file_with: 'ResponseWriter' }
  - { language: Go, at: '^(c|ctx)\.(Data|Blob|HTML|String|SendString)$', takes: any, with: 'text/html|\.HTML\(' }
  - { language: Java, at: 'getWriter\(\)\s*\.(print(f|ln)?|write|append)$' }
  - { language: Java, at: '\.(ok|body)$', from: request }
  - { language: CSharp, at: '^(Html\.Raw|(Mvc)?HtmlString|MarkupString|InnerHtml=)$|Response\.Write(Async)?$', bare: true }
  - { language: CSharp, at: '(^|\.)Content$', with: 'text/html' }
  - { language: CSharp, at: '^(Content|Text)=$', from: request }
  - { language: Ruby, at: '\.html_safe$|^raw$', bare: true }
  - { language: Php, at: '^(echo|die|exit)$', takes: any, from: request, bare: true }
  - { language: Php, at: '^(response|Response|HtmlString)$' }
  - { language: Rust, at: '(^|\.)(Html|RawHtml|PreEscaped|html|body)$' }
