#!/usr/bin/env python3
"""Checks the requests that the fake GitLab has received against GitLab's own OpenAPI description.

    tests/gitlab_contract.py TRAFFIC OPENAPI_YAML

The description is `doc/api/openapi/openapi_v3.yaml` in GitLab's repository. A request must have a described route, and
may hold no parameter or field that is not described. Answers are not checked, because the description types lists as
single objects. GraphQL is not in it.
"""

import functools
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema
import yaml

Json = Any


def strict(openapi: Json, schema: Json) -> Json:
    """The schema with its references filled in, and with no field allowed that it does not name."""
    if "$ref" in schema:
        return strict(openapi, functools.reduce(lambda parent, key: parent[key], schema["$ref"].split("/")[1:], openapi))
    if "properties" not in schema:
        return schema
    properties = {name: strict(openapi, field) for name, field in schema["properties"].items()}
    return schema | {"properties": properties, "additionalProperties": False}


def route_of(openapi: Json, method: str, path: str) -> str | None:
    routes = [route for route, methods in openapi["paths"].items() if method in methods]
    matching = [route for route in routes if re.fullmatch(re.sub(r"\\\{[^}]+\}", "[^/]+", re.escape(route)), path)]
    return min(matching, key=lambda route: route.count("{"), default=None)


def request_faults(openapi: Json, request: Json, operation: Json) -> Iterator[str]:
    schemas = {each["name"]: each["schema"] for each in operation.get("parameters", []) if each["in"] == "query"}
    for name, value in request["query"]:
        schema = schemas.get(name.removesuffix("[]"))
        if schema is None:
            yield f"there is no parameter {name}"
        elif value not in schema.get("enum", [value]):
            yield f"{name} cannot be {value}"
    body = operation.get("requestBody", {}).get("content", {}).get("application/json", {"schema": {"properties": {}}})
    validator = jsonschema.Draft4Validator(strict(openapi, body["schema"]))
    yield from (error.message for error in validator.iter_errors(request["body"] or {}))


def main(traffic_file: Path, openapi_file: Path) -> int:
    openapi = yaml.load(openapi_file.read_text(), yaml.CSafeLoader)
    requests = [json.loads(line) for line in set(traffic_file.read_text().split("\n")) if line]
    requests = [request for request in requests if request["path"] != "/api/graphql"]
    problems, routes = set(), {}
    for request in requests:
        method, path = request["method"].lower(), request["path"]
        if (method, path) not in routes:
            routes[method, path] = route_of(openapi, method, path)
        route = routes[method, path]
        found = request_faults(openapi, request, openapi["paths"][route][method]) if route else ["there is no such route"]
        problems.update(f"{request['method']} {route or path}: {problem}" for problem in found)
    count = len({(method, route) for (method, _), route in routes.items()})
    print(f"Checked {len(requests)} different requests on {count} routes.", *sorted(problems), sep="\n")
    return 1 if problems or not requests else 0


if __name__ == "__main__":
    sys.exit(main(*map(Path, sys.argv[1:])))
