"""An agent's error, often a provider's JSON inside its own, as a sentence with a code."""

import json
import re

from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.host.agents.wire import RpcError

_MESSAGE_CHARS = 2000
_ACP_AUTH_REQUIRED = -32000
_UNAUTHORIZED = 401
# Several agents pass on only the provider's words, without its status.
_SIGN_IN = re.compile(
    r"(^|status\W{0,3}|code\W{0,3}|error\W{0,3}|HTTP )401\b|unauthori[sz]ed|unauthenticated"
    r"|authentication[ _](required|failed|error)|ProviderAuthError|not (logged|signed) in"
    r"|(invalid|incorrect|missing|expired)\W[\w -]{0,20}(api.?key|(access|bearer|auth) token)"
    r"|(api.?key|token)\W[\w ]{0,20}(invalid|not valid|missing|expired|revoked)"
    r"|missing environment variable|could not load the default credentials",
    re.IGNORECASE,
)
_RATE_LIMIT = re.compile(r"too many requests|rate.?limit|(status|code)\W{0,3}429\b", re.IGNORECASE)
_GENERIC_PREFIX = re.compile(r"^Internal error\b:? *", re.IGNORECASE)


def explain(error: RpcError) -> Problem:
    message = plain_text(_GENERIC_PREFIX.sub("", error.message))
    detail = plain_text(_message_within(error.data))
    if detail not in message:
        message = f"{message.rstrip('.')}: {detail}" if message else detail
    evidence = f"{message}\n{error.message}\n{error.data}"[: 4 * _MESSAGE_CHARS]
    signed_out = error.code in (_ACP_AUTH_REQUIRED, _UNAUTHORIZED) or _SIGN_IN.search(evidence)
    message = message or f"The agent failed with error {error.code} and gave no reason."
    if signed_out:
        return sign_in_required(message)
    if _RATE_LIMIT.search(evidence):
        message = (
            f"The model's provider is limiting requests. Wait, or choose another model.\n{message}"
        )
    return Problem(code=Code.AGENT_FAILED, message=message)


def sign_in_required(reason: str = "") -> Problem:
    message = f"The agent needs you to sign in. {reason}".strip()
    return Problem(code=Code.SIGN_IN_REQUIRED, message=message)


def unreadable_reply(error: Exception) -> Problem:
    message = f"The agent's reply does not follow its protocol ({error!r:.200})."
    return Problem(code=Code.AGENT_FAILED, message=message)


def too_late_to_steer() -> TreadleError:
    return TreadleError(Code.CONFLICT, "The turn has ended, so it cannot be steered.")


def refusal(problem: Problem) -> TreadleError:
    return TreadleError(problem.code, problem.message)


def plain_text(text: str) -> str:
    """The text, with a JSON error inside it replaced by that error's own message."""
    text = text[: 8 * _MESSAGE_CHARS]
    if opening := re.search(r'(\[\s*)?\{\s*"', text):
        try:
            value, end = json.JSONDecoder().raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            value, end = None, 0
        if inner := _message_within(value) or _wordless_error(value):
            text = f"{text[: opening.start()]}{plain_text(inner)}{text[end:]}"
    return text.strip()[:_MESSAGE_CHARS].encode(errors="replace").decode()


def _wordless_error(value: object) -> str:
    if not isinstance(value, dict) or not isinstance(error := value.get("error"), dict):
        return ""
    name = error.get("code") or error.get("type")
    error_name = f"error {name}" if name else "an error"
    return f"The model's provider answered with {error_name} and gave no reason."


def _message_within(value: object) -> str:
    if isinstance(value, list) and value:
        return _message_within(value[0])
    if isinstance(value, dict):
        found = (
            _message_within(value.get(key)) for key in ("error", "message", "details", "detail")
        )
        return next(filter(None, found), "")
    return value if isinstance(value, str) else ""
