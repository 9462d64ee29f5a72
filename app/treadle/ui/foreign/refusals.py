"""Refusals of an agent that the user can lift on the spot."""

from treadle_engine.contracts import operations
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import AnyOperation
from treadle_engine.contracts.preflight import Finding, Fix

_WAYS_OUT: dict[str, tuple[str, str, AnyOperation]] = {
    Code.AGENT_DISABLED: (
        "{} is not enabled, so Treadle leaves its threads alone.",
        "Enable",
        operations.AGENT_ENABLE,
    ),
    Code.CAPABILITY_CHANGED: (
        "{} has changed since you enabled it. Its threads stay closed until you accept that.",
        "Revalidate",
        operations.AGENT_REVALIDATE,
    ),
}


def with_fix(error: Exception, agent: str, agent_title: str) -> Exception:
    if not isinstance(error, TreadleError) or error.blockers or error.code not in _WAYS_OUT:
        return error
    message, label, operation = _WAYS_OUT[error.code]
    fix = Fix(kind="call", label=label, operation=operation.name, request={"agent": agent})
    blocker = Finding(code=error.code, message=message.format(agent_title), fix=fix)
    return TreadleError(error.code, blocker.message, [blocker.model_dump(mode="json")])
