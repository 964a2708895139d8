#!/usr/bin/env python3
"""Checks the traffic of the fake model APIs against the types in the vendors' own Python SDKs.

    tests/model_contract.py TRAFFIC

A request must hold every required key, and none that is not described. A streamed event may leave fields out, but
each that it has must exist with that type, so that the product cannot come to rely on an invented one.
"""

import collections.abc
import enum
import functools
import json
import sys
import types
import typing
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import anthropic.types
import anthropic.types.message_create_params
import ollama._types
import openai.types.chat
import openai.types.chat.completion_create_params
import openai.types.responses
import openai.types.responses.response_create_params
import pydantic
import typing_extensions
from google.genai import types as gemini
from typing_extensions import Required, TypedDict

Json = Any


class GeminiRequest(TypedDict, total=False):
    """The SDK has a type for each part of the body, and none for the whole."""

    contents: Required[list[gemini.Content]]
    systemInstruction: gemini.Content
    tools: list[gemini.Tool]
    generationConfig: gemini.GenerationConfig


class OllamaRequest(ollama._types.ChatRequest):
    """The SDK would take any mapping for the first two. The last two are in the server's `api/types.go` only."""

    messages: list[ollama.Message]
    options: ollama.Options
    truncate: bool
    shift: bool


REQUESTS: dict[str, Any] = {
    "anthropic": anthropic.types.message_create_params.MessageCreateParamsStreaming,
    "openai": openai.types.responses.response_create_params.ResponseCreateParamsStreaming,
    "openai-compatible": openai.types.chat.completion_create_params.CompletionCreateParamsStreaming,
    "gemini": GeminiRequest,
    "ollama": OllamaRequest,
}
EVENTS: dict[str, Any] = {
    "anthropic": anthropic.types.RawMessageStreamEvent,
    "openai": openai.types.responses.ResponseStreamEvent,
    "openai-compatible": openai.types.chat.ChatCompletionChunk,
    "gemini": gemini.GenerateContentResponse,
    "ollama": ollama.ChatResponse,
}
# DeepSeek and Gemini add these to chat completions, and want them back.
CHAT_EXTENSIONS = {"reasoning_content", "extra_content"}
SCALARS: dict[Any, tuple[type, ...]] = {
    str: (str,), bytes: (str,), bool: (bool,), int: (int,), float: (int, float), types.NoneType: (types.NoneType,),
}


@functools.cache
def fields_of(kind: type) -> tuple[dict[str, Any], set[str]]:
    """The type of each key, and the keys that a request must have."""
    if typing_extensions.is_typeddict(kind):
        hints = typing_extensions.get_type_hints(kind, include_extras=True)
        return hints, {key for key, hint in hints.items() if typing.get_origin(hint) is Required}
    kind.model_rebuild()
    fields = {field.alias or name: field for name, field in kind.model_fields.items()}
    required = {key for key, field in fields.items() if field.is_required()}
    return {key: field.annotation for key, field in fields.items()}, required


def faults(value: Json, kind: Any, is_request: bool, path: str) -> Iterator[str]:
    origin = typing.get_origin(kind)
    arguments = typing.get_args(kind)
    if kind in (Any, object):
        return
    if isinstance(kind, typing_extensions.TypeAliasType):
        yield from faults(value, kind.__value__, is_request, path)
    elif origin in (typing.Annotated, Required, typing_extensions.NotRequired):
        yield from faults(value, arguments[0], is_request, path)
    elif origin in (typing.Union, types.UnionType):
        yield from min((list(faults(value, choice, is_request, path)) for choice in arguments), key=len)
    elif origin is typing.Literal:
        if value not in arguments:
            yield f"{path} cannot be {value!r}"
    elif origin in (dict, collections.abc.Mapping) and isinstance(value, dict):
        for key, part in value.items():
            yield from faults(part, arguments[1], is_request, f"{path}.{key}")
    elif origin not in (None, dict, collections.abc.Mapping) and isinstance(value, list):
        for item in value:
            yield from faults(item, arguments[0], is_request, f"{path}[]")
    elif isinstance(kind, enum.EnumMeta):
        if value not in [member.value for member in kind]:
            yield f"{path} cannot be {value!r}"
    elif isinstance(value, dict) and origin is None and is_record(kind):
        yield from record_faults(value, kind, is_request, path)
    elif type(value) not in SCALARS.get(kind, ()):
        yield f"{path} is not a {getattr(kind, '__name__', kind)}"


def is_record(kind: Any) -> bool:
    return typing_extensions.is_typeddict(kind) or (isinstance(kind, type) and issubclass(kind, pydantic.BaseModel))


def record_faults(value: dict[str, Json], kind: type, is_request: bool, path: str) -> Iterator[str]:
    known, required = fields_of(kind)
    if is_request:
        yield from (f"{path} lacks {key}" for key in required - value.keys())
    for key, part in value.items():
        if key in known:
            yield from faults(part, known[key], is_request, f"{path}.{key}")
        elif not (path.startswith("openai-compatible") and key in CHAT_EXTENSIONS):
            yield f"{path} has no field {key}"


def main(traffic: Path) -> int:
    exchanges = [json.loads(line) for line in set(traffic.read_text().split("\n")) if line]
    problems: set[str] = set()
    for exchange in exchanges:
        provider = exchange["provider"]
        if "request" in exchange:
            problems.update(faults(exchange["request"], REQUESTS[provider], True, f"{provider} request"))
        for event in exchange.get("events", []):
            problems.update(faults(event, EVENTS[provider], False, f"{provider} event"))
    asked = {exchange["provider"] for exchange in exchanges if "request" in exchange}
    problems.update(f"no request to {provider} was recorded" for provider in REQUESTS.keys() - asked)
    print(f"Checked {len(exchanges)} different requests and replies.", *sorted(problems), sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
