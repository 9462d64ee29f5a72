"""Turns that an adapter once got wrong."""

from tests.host.agents.unruly.conversation import Turn
from tests.host.agents.unruly.mutations import (
    ABSENT,
    EXIT,
    Change,
    Drop,
    Insert,
    Late,
    Move,
    OfAnotherSession,
    OfAnotherTurn,
    Repeat,
)

_ASKED_TWICE = Turn(
    "succeeded", [Repeat("approval", 3), Repeat("approval", 3), Insert("allow", 10)]
)
_ERROR_IS_TEXT = Turn("refused", [Change("end", ("error",), "novel")])

PINNED = {
    "acp": [
        _ASKED_TWICE,
        _ERROR_IS_TEXT,
        Turn("succeeded", [Change("end", ("result",), ABSENT)]),
        Turn("succeeded", [OfAnotherSession("answer", 0), Insert(EXIT, 1)]),
    ],
    "codex": [
        _ASKED_TWICE,
        _ERROR_IS_TEXT,
        Turn(
            "failed",
            [Late("start", 0), Late("end", 1), OfAnotherTurn("start", 0), OfAnotherTurn("end", 5)],
        ),
        Turn("failed", [Change("end", ("params", "turn", "error"), "novel")]),
        Turn("succeeded", [Change("end", ("params", "turn"), 0.5)], "stop"),
        Turn("succeeded", [Move("end", 0), Drop("reply"), Change("tool", ("params", "tool"), [])]),
    ],
}
