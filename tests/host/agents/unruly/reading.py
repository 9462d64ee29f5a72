"""Reads what an agent wrote, with no code of Treadle's, to say which status would be true."""

import json
from contextlib import suppress
from typing import NamedTuple

ANSWER = "All done."
CAUSE = "The model is overloaded"


class End(NamedTuple):
    outcome: str
    place: int
    """Of the message from which on the end can be known."""
    cause: object = None
    is_proof: bool = False


def at(value, *path):
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def messages_in(written):
    messages = []
    # Treadle replaces half a character wherever it stands, also in the id of a request.
    for line in written.replace(rb"\ud83d", rb"\ufffd").split(b"\n"):
        with suppress(ValueError):
            if isinstance(message := json.loads(line.decode()), dict):
                messages.append(message)
    return messages


def is_reply_to(request, message):
    return "method" not in message and repr(message.get("id")) == repr(request["id"])


def request_ids(messages):
    requests = (each for each in messages if isinstance(each.get("method"), str))
    return [each["id"] for each in requests if type(each.get("id")) in (int, str)]


def true_statuses(protocol, prompt, messages, proofs, *, stopped):
    """With no end among the messages, the agent has exited. `proofs` are those of a sound turn.

    A run is uncertain when nothing shows that its prompt arrived. A damaged message may or may
    not count as proof, so there both answers are true.
    """
    end = protocol.find_end(prompt, messages)
    outcome = end.outcome if end else "interrupted"
    before = messages[: end.place + 1] if end else messages
    is_proven = (end and end.is_proof) or any(each in proofs for each in before)
    may_be_proven = is_proven or any(protocol.may_prove(prompt, each) for each in before)
    if stopped:
        return {"cancelled", outcome} if outcome == "succeeded" and may_be_proven else {"cancelled"}
    if outcome == "failed" or is_proven:
        return {outcome}
    return {outcome, "uncertain"} if may_be_proven else {"uncertain"}
