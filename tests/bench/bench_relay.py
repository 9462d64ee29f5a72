"""From a relay's send to its receipt, over the HTTP API of an engine in its own process."""

import asyncio

from tests.bench.timing import median_ms, timed
from tests.support.repositories import make_repository

TRIES = 41
PAUSE_SECONDS = 0.05
TEXT = "The parser now returns None for an empty file. Please update the callers on your side."


async def test_relay(idle_world, report):
    world = idle_world
    make_repository(world.workspace)
    await world.start_process()
    source, target = await world.thread(), await world.thread()
    for thread in (source, target):
        await world.do(thread, "The first turn starts the agent.")
    no_ops, sends = [], {"follow_up": [], "message": []}
    for _ in range(TRIES):
        for intent in ("message", "follow_up"):
            await asyncio.sleep(PAUSE_SECONDS)
            no_ops.append((await timed(world.call("settings.show")))[0])
            await asyncio.sleep(PAUSE_SECONDS)
            seconds, receipt = await timed(
                world.call("relay.send", source=source, target=target, text=TEXT, intent=intent)
            )
            sends[intent].append(seconds)
            assert receipt.status == "pending"
        # The follow-up's turn also takes the note.
        settled = await world.call("relay.show", delivery=receipt.id, timeout=30)
        assert settled.status == "answered"
        await world.do(source, "This turn takes the answer.")
    assert sum(TEXT in block for prompt in world.prompts() for block in prompt) == 2 * TRIES
    for intent, name in (("follow_up", ""), ("message", ", of a note")):
        report(
            name=f"Relay send to receipt{name}",
            unit="ms",
            value=median_ms(sends[intent]),
            baseline=median_ms(no_ops),
            baseline_name="a no-op API call",
            target=median_ms(no_ops) + 15,
            rule="that plus 15 ms",
        )
