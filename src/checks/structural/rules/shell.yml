# `flow/sinks.rs` says what the fields of a sink mean.
id: shell-injection
title: A value is built into a shell command
body: >-
  The shell reads the value as code: a space splits it, and `;` or `$(…)` in it runs another command. Pass the program
  and its arguments as a list, without a shell.
priority: P1
confidence: 0.7
category: security
applies_to: production
read_by: shell
keywords: [system, popen, shell, getoutput, getstatusoutput, child_process, '-c', '-lc', '-ec', '/c', exec, spawn, passthru, proc_open, open3, '#{', '`']
# `sh -c COMMAND` among the arguments of any call is a sink too.
sinks:
  - { language: Python, at: '^(os\.)?(system|popen)$|(^|\.)(get(status)?output|create_subprocess_shell|exec_command)$', bare: true }
  - { language: Python, at: '(^|\.)(run|call|check_call|check_output|Popen)$', with: '\bshell\s*=\s*True', bare: true }
  - language: JavaScript
    at: '^((child_?[pP]rocess|cp|shell(js)?|require\(.*\))\.)?exec(Sync|Async)?$'
    in_file_with: 'child_process|shelljs'
    bare: true
  - { language: JavaScript, at: '(^|\.)(spawn|execFile|execa)(Sync)?$', with: '\bshell\s*:\s*true', bare: true }
  - { language: Java, at: '(?i)(getRuntime\(\)|runtime|\brt)\s*\.exec$', bare: true }
  - { language: CSharp, at: '^Arguments=$', with: '(?i)["\s](/c |-c \\?["'']|-command )' }
  - { language: Ruby, at: '^(`|(Kernel\.|Process\.)?(system|exec|spawn)|Open3\.(capture|popen)(2e?|3))$', takes: only, bare: true }
  - { language: Ruby, at: '^IO\.popen$', bare: true }
  - { language: Php, at: '^(`|exec|system|shell_exec|passthru|popen|proc_open|Process\.fromShellCommandline)$', bare: true }
  - { language: C, at: '^(std\.)?(system|_?popen)$', bare: true }
