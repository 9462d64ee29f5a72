"""From a fresh pipe to a daemon that has taken the engine's hello."""

import json
from collections.abc import Mapping

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_links import Greeting, Pipe
from treadle_engine.host.link.greeting import read_greeting, this_build
from treadle_engine.host.link.wire import Hello, encode


async def await_greeting(
    pipe: Pipe, destination: str, identity: str | None, others: Mapping[str, str]
) -> Greeting:
    while (greeting := read_greeting(await pipe.receive())) is None:
        pass
    (theirs, found), ours = greeting, this_build()
    if identity not in (None, found):
        raise TreadleError(
            Code.HOST_CHANGED,
            f"{destination} is not the host that was enrolled: it is another machine or user, or "
            "Treadle's data folder there was replaced. Correct the destination. If it is the "
            "same machine, say so, and its threads go on without their earlier diffs.",
        )
    if found in others:
        raise TreadleError(Code.CONFLICT, f"This machine is already enrolled as “{others[found]}”.")
    if theirs != ours:
        raise TreadleError(
            Code.VERSION_MISMATCH,
            f"{destination} has Treadle {theirs.named_beside(ours)}, "
            f"and this is Treadle {ours.named_beside(theirs)}.",
        )
    return Greeting(identity=found, version=theirs.version)


async def introduce(pipe: Pipe, hello: Hello) -> None:
    await pipe.send(encode({"kind": "hello", **hello.model_dump()}))
    while True:
        try:
            answer = json.loads(await pipe.receive())
            kind = answer["kind"]
        except (ValueError, KeyError, TypeError):
            continue
        if kind == "welcome":
            return
        if kind == "end":
            raise TreadleError.from_json(answer)
