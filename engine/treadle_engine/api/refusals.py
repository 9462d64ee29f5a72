"""Refusals as HTTP replies."""

from http import HTTPStatus

from aiohttp import web

from treadle_engine.contracts.errors import Code, TreadleError

STATUSES: dict[str, HTTPStatus] = {
    Code.INVALID: HTTPStatus.BAD_REQUEST,
    Code.AMBIGUOUS: HTTPStatus.BAD_REQUEST,
    Code.UNAUTHENTICATED: HTTPStatus.UNAUTHORIZED,
    Code.DENIED: HTTPStatus.FORBIDDEN,
    Code.NOT_FOUND: HTTPStatus.NOT_FOUND,
    Code.CONFLICT: HTTPStatus.CONFLICT,
    Code.STALE: HTTPStatus.CONFLICT,
    Code.BLOCKED: HTTPStatus.CONFLICT,
    Code.CANCELLED: HTTPStatus.CONFLICT,
    Code.OTHER_PROJECT: HTTPStatus.FORBIDDEN,
    Code.DEPTH_EXCEEDED: HTTPStatus.FORBIDDEN,
    Code.ROLE_NOT_USER: HTTPStatus.BAD_REQUEST,
    Code.STALE_REVISION: HTTPStatus.CONFLICT,
    Code.WRONG_TURN: HTTPStatus.CONFLICT,
    Code.APPROVAL_USED: HTTPStatus.CONFLICT,
    Code.APPROVAL_ALTERED: HTTPStatus.CONFLICT,
    Code.LIMIT: HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    Code.INTERNAL: HTTPStatus.INTERNAL_SERVER_ERROR,
    Code.STORE_FAILED: HTTPStatus.INTERNAL_SERVER_ERROR,
    Code.STORE_DAMAGED: HTTPStatus.INTERNAL_SERVER_ERROR,
    Code.INSTALL_FAILED: HTTPStatus.BAD_GATEWAY,
    Code.ENGINE_UNAVAILABLE: HTTPStatus.SERVICE_UNAVAILABLE,
    Code.TIMEOUT: HTTPStatus.GATEWAY_TIMEOUT,
    Code.DISK_LOW: HTTPStatus.INSUFFICIENT_STORAGE,
}
# The request was sound, but an agent, a folder or the like stands in its way.
OTHER_STATUS = HTTPStatus.UNPROCESSABLE_ENTITY


def refusal(error: TreadleError, status: int | None = None) -> web.Response:
    status = status or STATUSES.get(error.code, OTHER_STATUS)
    response = web.json_response(error.to_json(), status=status)
    if status == HTTPStatus.UNAUTHORIZED:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def wrong_method(path: str, allowed: str) -> web.Response:
    error = TreadleError(Code.INVALID, f"{path} takes only {allowed}.")
    response = refusal(error, HTTPStatus.METHOD_NOT_ALLOWED)
    response.headers["Allow"] = allowed
    return response


def stopping() -> TreadleError:
    return TreadleError(Code.ENGINE_UNAVAILABLE, "The engine is stopping.")
