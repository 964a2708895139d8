# `flow/sinks.rs` says what the fields of a sink mean.
id: sql-injection
title: A value is built into an SQL statement
body: >-
  If the value can come from a user, a quote in it changes the statement, which lets them read or alter other data.
  Pass it as a parameter of the query.
priority: P1
confidence: 0.7
category: security
applies_to: production
read_by: sql
keywords: [select, delete, update, insert, replace into, where, order, having, find_by, joins, group, raw, query, exec, 'filter(', literal, 'exists?']
# A whole statement is reported wherever it is built. These take a part of one.
sinks:
  - { at: '(?i)(^|\.)((or|and)_?)?(where|having|order_?by|group_?by|select|join)_?raw$|RawUnsafe$|SqlRaw(Async)?$', bare: true }
  - { at: '(?i)\.(execute(many|script|Query|Update)?|create(Native|SQL)?Query|prepareStatement|rawQuery)$' }
  - { at: '(?i)(db|conn|connection|pool|pdo|mysqli|knex|sequelize|tx)\.(query|exec|raw|literal)$' }
  - { language: Python, at: '\.(raw|where|filter|having|order_by)$|^(RawSQL|where=)$' }
  - { language: JavaScript, at: '\.(where|andWhere|orWhere|having)$' }
  - { language: Java, at: '(?i)(db|database)\.(query|update|delete)$', takes: any, in_file_with: 'SQLiteDatabase|\bCursor\b' }
  - { language: Go, at: '\.(Where|Or|Not|Having|Order|Group|Joins|Raw)$' }
  - { language: Php, at: '\.(where|andWhere|orWhere|having)$|^DB\.(raw|select|statement)$', takes: only }
  - { language: Ruby, at: '(^|\.)(where|not|having|order|reorder|group|joins|pluck|find_by!?|update_all|delete_by|destroy_by|find_by_sql)$|^[A-Z]\w+\.exists\?$' }
