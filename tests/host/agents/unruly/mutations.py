"""Ways to spoil a turn. Each names a message of the transcript, and a `place` counts steps."""

import json
from dataclasses import dataclass

from hypothesis import strategies as st

from tests.host.agents.unruly.puppet import line_of
from tests.host.agents.unruly.reading import ANSWER

STRANGER = "A stranger's words"
ABSENT = "(absent)"
ODD_VALUES = [
    ABSENT,
    None,
    True,
    -1,
    10**18,
    10**30,
    0.5,
    "",
    "novel",
    "\0\ud83d",
    [],
    [7],
    {},
    {"novel": 1},
]
JUNK = [
    b"\n",
    b"Loading",
    b"\xff\xfe\n",
    b"42\n",
    b"[{}]\n",
    b"{}\n",
    b'{"method": "novel/event", "params": {"a": NaN, "b": 1e999}}\n',
    b'{"id": "novel-request", "method": "novel/request"}\n',
    b'{"id": 9999, "result": {"stopReason": "end_turn", "turn": {"id": "unknown"}}}\n',
    b'{"id": null, "error": {"code": -32700, "message": "Parse error"}}\n',
]
EXIT = "exit"


def paths_in(value):
    """To each part of a message, and to a field that each object does not have."""
    if isinstance(value, dict):
        yield ("novel",)
    parts = (
        value.items()
        if isinstance(value, dict)
        else enumerate(value)
        if isinstance(value, list)
        else ()
    )
    for key, inner in parts:
        yield (key,)
        yield from ((key, *path) for path in paths_in(inner))


def changed(message, path, value):
    """The message as it is, if it has no such part."""
    # Through JSON, since a transcript uses one object in several places.
    result = holder = json.loads(json.dumps(message))
    try:
        for key in path[:-1]:
            holder = holder[key]
        if value == ABSENT:
            del holder[path[-1]]
        else:
            holder[path[-1]] = value
    except (LookupError, TypeError):
        return message
    return result


class Script:
    """Steps: a message, bytes, `EXIT`, or what the user does."""

    def __init__(self, own, of_another_turn, earlier, session):
        self.named = own
        self.of_another_turn = of_another_turn
        self.earlier = earlier
        self.session = session
        self.steps = list(own.items())

    def insert(self, place, step, name=None):
        if step is not None:
            self.steps.insert(place, (name, step))

    def replace(self, name, replacement):
        """`replacement` is given the message, and gives the steps that take its place."""
        for place, (each, step) in enumerate(self.steps):
            if each == name and isinstance(step, dict):
                self.steps[place : place + 1] = [(name, new) for new in replacement(step)]
                return step
        return None


@dataclass
class Drop:
    name: str

    def apply(self, script):
        script.replace(self.name, lambda _: [])


@dataclass
class Move:
    name: str
    place: int

    def apply(self, script):
        script.insert(self.place, script.replace(self.name, lambda _: []), self.name)


@dataclass
class Repeat:
    name: str
    place: int

    def apply(self, script):
        script.insert(self.place, script.named.get(self.name), self.name)


@dataclass
class Change:
    name: str
    path: tuple
    value: object

    def apply(self, script):
        script.replace(self.name, lambda message: [changed(message, self.path, self.value)])


@dataclass
class ChangeEverywhere:
    """Before the turn, each of its messages comes once for each part, with that part odd."""

    value: object

    def apply(self, script):
        for name, message in script.named.items():
            if name in ("reply", "end"):
                continue
            for number, path in enumerate(paths_in(message)):
                own_id = {"id": f"{name}-{number}"} if "id" in message else {}
                script.insert(0, changed(message | own_id, path, self.value))


@dataclass
class Cut:
    """The line stops short. Then it ends, or the next runs into it, or the process exits."""

    name: str
    length: int
    then: object

    def apply(self, script):
        def cut(message):
            line = line_of(message)
            return [line[: self.length % len(line)], self.then]

        script.replace(self.name, cut)


@dataclass
class Insert:
    step: object
    place: int

    def apply(self, script):
        script.insert(self.place, self.step)


@dataclass
class Late:
    """From the turn before."""

    name: str
    place: int

    def apply(self, script):
        script.insert(self.place, script.earlier.get(self.name))


@dataclass
class OfAnotherTurn:
    name: str
    place: int

    def apply(self, script):
        script.insert(self.place, script.of_another_turn.get(self.name))


@dataclass
class OfAnotherSession:
    name: str
    place: int

    def apply(self, script):
        line = line_of(script.named.get(self.name))
        if script.session.encode() in line:
            line = line.replace(script.session.encode(), b"another-session")
            script.insert(self.place, line.replace(ANSWER.encode(), STRANGER.encode()))


def mutations(sample):
    """`sample` has each message, in the form with the most parts."""
    decisive = [
        name for name in ("end", "approval", "answer", "reply", "start", "echo") if name in sample
    ]
    names = st.sampled_from(decisive) | st.sampled_from(list(sample))
    places = st.integers(0, len(sample) + 2)
    parts = names.flatmap(
        lambda name: st.tuples(st.just(name), st.sampled_from(list(paths_in(sample[name]))))
    )
    changes = st.builds(
        lambda part, value: Change(*part, value), parts, st.sampled_from(ODD_VALUES)
    )
    return st.one_of(
        changes,
        st.builds(Drop, names),
        *(
            st.builds(kind, names, places)
            for kind in (Move, Repeat, Late, OfAnotherTurn, OfAnotherSession)
        ),
        st.builds(Cut, names, st.integers(-1, 400), st.sampled_from([b"\n", b"", EXIT])),
        st.builds(Insert, st.sampled_from(JUNK), places),
        st.builds(Insert, st.sampled_from(["allow", "deny", "stop"]), places),
    )
