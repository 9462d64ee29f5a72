"""The OpenAPI document, generated from the declared operations."""

from functools import cache
from typing import Any, Literal

from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from treadle_engine.api.described import DescribedSchema
from treadle_engine.api.refusals import OTHER_STATUS, STATUSES
from treadle_engine.contracts import limits
from treadle_engine.contracts.base import Model
from treadle_engine.contracts.operation import AnyOperation
from treadle_engine.contracts.operations import OPERATIONS
from treadle_engine.contracts.preflight import Finding
from treadle_engine.contracts.system import CONTRACT_VERSION, FeedPage

Json = dict[str, Any]
Schemas = dict[type[BaseModel], Json]

_REFUSED = {"$ref": "#/components/responses/Refusal"}


class RefusalDetail(Model):
    """A stable code, and a sentence for people. `blockers` comes with the code `blocked`."""

    code: str
    message: str
    blockers: list[Finding] = []
    host: str = ""
    """The host whose being out of reach was the cause, where that is known."""


class Refusal(Model):
    error: RefusalDetail


@cache
def openapi_document() -> Json:
    schemas, definitions = _schemas()
    paths = {
        f"/v1/{name}": {"post": _describe_call(operation, schemas)}
        for name, operation in OPERATIONS.items()
    }
    paths["/v1/feed"] = {"get": _describe_feed(schemas)}
    paths["/v1/openapi.json"] = {
        "get": {
            "operationId": "openapi",
            "summary": "This document.",
            "responses": {"200": _json("The document.", {"type": "object"}), "default": _REFUSED},
        }
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Treadle",
            "version": str(CONTRACT_VERSION),
            "description": "The URL and the user's token are in endpoint.json in the data folder. "
            "A client sends its own secret. `x-needs` says what an operation asks of it. A request "
            f"has no Origin header and at most {limits.REQUEST_BYTES} bytes. "
            "An empty body stands for {}.",
        },
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": definitions,
            "responses": {"Refusal": _json(_describe_statuses(), schemas[Refusal])},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _schemas() -> tuple[Schemas, Json]:
    """A reference for each model, and the definitions that those point to."""
    models: list[type[BaseModel]] = [Refusal, FeedPage]
    for operation in OPERATIONS.values():
        models += [operation.request, operation.reply]
    mode: Literal["validation"] = "validation"
    references, definitions = models_json_schema(
        [(model, mode) for model in models],
        ref_template="#/components/schemas/{model}",
        schema_generator=DescribedSchema,
    )
    return {model: references[model, mode] for model in models}, definitions["$defs"]


def _describe_call(operation: AnyOperation, schemas: Schemas) -> Json:
    required = any(field.is_required() for field in operation.request.model_fields.values())
    return {
        "operationId": operation.name,
        "summary": operation.summary,
        "tags": [operation.name.partition(".")[0]],
        "x-needs": operation.needs.value,
        "requestBody": {**_json("The request.", schemas[operation.request]), "required": required},
        "responses": {"200": _json("The reply.", schemas[operation.reply]), "default": _REFUSED},
    }


def _describe_feed(schemas: Schemas) -> Json:
    message = {"oneOf": [schemas[FeedPage], schemas[Refusal]]}
    return {
        "operationId": "feed",
        "summary": "Follow committed changes over a WebSocket.",
        "tags": ["feed"],
        "parameters": [
            {
                "name": "cursor",
                "in": "query",
                "description": "Start after this. Without it, the first page is empty and holds "
                "the present cursor.",
                "schema": {"type": "integer", "minimum": 0},
            }
        ],
        "responses": {
            "101": _json("Each text message is a FeedPage, but the last is a Refusal.", message),
            "default": _REFUSED,
        },
    }


def _describe_statuses() -> str:
    listed = ", ".join(f"`{code}` {status.value}" for code, status in STATUSES.items())
    return (
        f"A refusal. The status follows its code: {listed}, any other {OTHER_STATUS.value}. "
        "A wrong method is `invalid` with 405."
    )


def _json(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}
