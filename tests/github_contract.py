#!/usr/bin/env python3
"""Checks the traffic of the fake GitHub against GitHub's own OpenAPI description and GraphQL schema.

    tests/github_contract.py TRAFFIC OPENAPI_JSON GRAPHQL_SCHEMA

Requests must be valid, and may hold no key or parameter that is not described. Answers may leave fields out, but
each that they have must exist with that type, so that the product cannot come to rely on an invented one.
"""

import functools
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import graphql
import jsonschema
from graphql.execution.values import get_variable_values

Json = Any
traffic_file, openapi_file, schema_file = map(Path, sys.argv[1:])
OPENAPI = json.loads(openapi_file.read_text())
SCHEMA = graphql.build_schema(schema_file.read_text(), assume_valid=True)
# GitHub sends these, and says so in prose, but its description does not mark them nullable.
NULL_IN_PRACTICE = {"line", "repo"}


def resolved(item: Json) -> Json:
    while "$ref" in item:
        item = functools.reduce(lambda parent, key: parent[key], item["$ref"].split("/")[1:], OPENAPI)
    return item


def faults(value: Json, schema: Json, is_request: bool, name: str) -> Iterator[str]:
    schema = resolved(schema)
    if value is None:
        if not schema.get("nullable") and (is_request or name not in NULL_IN_PRACTICE):
            yield f"{name} is null"
    elif choices := schema.get("oneOf") or schema.get("anyOf"):
        yield from min((list(faults(value, choice, is_request, name)) for choice in choices), key=len)
    elif parts := schema.get("allOf"):
        known = {key: field for part in parts for key, field in resolved(part).get("properties", {}).items()}
        yield from faults(value, {"properties": known}, is_request, name)
    elif isinstance(value, dict):
        known = schema.get("properties", {})
        yield from (f"{name} lacks {key}" for key in schema.get("required", []) if is_request and key not in value)
        for key, part in value.items():
            yield from faults(part, known[key], is_request, key) if key in known else [f"{name} has no field {key}"]
    elif isinstance(value, list) and "items" in schema:
        for item in value:
            yield from faults(item, schema["items"], is_request, name)
    else:
        yield from (f"{name}: {error.message}" for error in jsonschema.Draft4Validator(schema).iter_errors(value))


@functools.cache
def route_of(method: str, path: str) -> str | None:
    routes = [route for route, methods in OPENAPI["paths"].items() if method in methods]
    matching = [route for route in routes if re.fullmatch(re.sub(r"\{[^}]+\}", "[^/]+", route), path)]
    return min(matching, key=lambda route: route.count("{"), default=None)


def rest_faults(exchange: Json, route: str) -> Iterator[str]:
    operation = OPENAPI["paths"][route][exchange["method"].lower()]
    parameters = {resolved(each)["name"] for each in operation.get("parameters", []) if resolved(each)["in"] == "query"}
    yield from (f"there is no parameter {name}" for name in exchange["query"].keys() - parameters)
    if exchange["method"] not in ("GET", "DELETE"):
        yield from faults(exchange["body"], operation["requestBody"]["content"]["application/json"]["schema"], True, "the body")
    if exchange["status"] in (200, 201):
        response = resolved(operation["responses"][str(exchange["status"])])
        yield from faults(exchange["answer"], response["content"]["application/json"]["schema"], False, "the answer")


def concrete_type(_value: Json, _info: Json, abstract: graphql.GraphQLNamedType) -> str:
    return "User" if abstract.name == "Actor" else "PullRequest"


def graphql_faults(exchange: Json) -> Iterator[str]:
    query, variables = exchange["body"]["query"], exchange["body"]["variables"]
    document = graphql.parse(query)
    yield from (error.message for error in graphql.validate(SCHEMA, document))
    if isinstance(values := get_variable_values(SCHEMA, document.definitions[0].variable_definitions, variables), list):
        yield from (error.message for error in values)
    if exchange["status"] == 200:
        # Running the query on the answer gives the answer back only if that has exactly the fields asked for.
        data = exchange["answer"]["data"]
        result = graphql.execute_sync(SCHEMA, document, data, variable_values=variables, type_resolver=concrete_type)
        if result.data != data:
            yield f"the answer does not fit the query: {result.errors}"


problems, routes = set(), set()
exchanges = [json.loads(line) for line in set(traffic_file.read_text().split("\n")) if line]
for each in exchanges:
    route = "/graphql" if each["path"] == "/graphql" else route_of(each["method"].lower(), each["path"])
    found = ["there is no such route"] if route is None else graphql_faults(each) if route == "/graphql" else rest_faults(each, route)
    routes.add(f"{each['method']} {route}")
    problems.update(f"{each['method']} {route or each['path']}: {problem}" for problem in found)
print(f"Checked {len(exchanges)} different exchanges on {len(routes)} routes.", *sorted(problems), sep="\n")
sys.exit(1 if problems or not exchanges else 0)
