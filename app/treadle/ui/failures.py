"""What kind of failure a call met, and how to tell the user of it."""

import logging

from pydantic import ValidationError

from treadle_engine.contracts.errors import OUT_OF_REACH, Code, TreadleError

log = logging.getLogger(__name__)


def holds_secret(error: TreadleError) -> bool:
    """The message was refused for what looks like a secret, which the user may send anyway."""
    return Code.SECRET_IN_MESSAGE in (error.code, *(each["code"] for each in error.blockers))


def is_engine_lost(error: BaseException) -> bool:
    return isinstance(error, TreadleError) and error.code == Code.ENGINE_UNAVAILABLE


def is_out_of_reach(error: BaseException) -> bool:
    return isinstance(error, TreadleError) and error.code in OUT_OF_REACH


def is_for_want_of_host(error: BaseException | None) -> bool:
    """As `is_out_of_reach`, or blocked by nothing else."""
    if not isinstance(error, TreadleError):
        return False
    return OUT_OF_REACH.issuperset([each["code"] for each in error.blockers] or [error.code])


def explain(error: BaseException) -> str:
    """A sentence for the user. What nobody foresaw is also logged, with its traceback."""
    if isinstance(error, TreadleError):
        return error.message
    if isinstance(error, ValidationError):
        mistake = error.errors()[0]
        reason = mistake["msg"].replace("String should", "It should")
        return f"That {' '.join(map(str, mistake['loc'][:1]))} cannot be used. {reason}."
    log.error("Unexpected failure in the window", exc_info=error)
    return f"Treadle could not finish that because of a fault of its own: {error}"
