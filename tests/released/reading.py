"""Opens the store that is in place, prints its replies to some calls, and then goes on with it."""

import asyncio
import json
import sys
from pathlib import Path

from tests.released.place import world_in_place


async def replies_to(world, calls):
    replies = [await world.call(call["operation"], **call["request"]) for call in calls]
    return [reply.model_dump(mode="json") for reply in replies]


async def main(story):
    world = world_in_place()
    # The store is linked to a node that is no more, and no call must go looking for it.
    (Path.home() / ".ssh").mkdir()
    (Path.home() / ".ssh/config").write_text("ProxyCommand false\n")
    # Nothing has expired since it was written.
    world.clock.sleep_machine(story["written_at"] - world.clock.now())
    await world.start()
    try:
        opened = await replies_to(world, story["calls"])
        await world.call("store.rebuild")
        rebuilt = await replies_to(world, story["calls"])
        run = await world.do(story["shell_thread"], "cat notes.txt && echo more >> notes.txt")
        changed = (await world.call("run.diff", run=run.id)).model_dump_json()
        went_on = {"status": run.status, "answer": run.answer, "diff": changed}
    finally:
        await world.close()
    print(json.dumps({"opened": opened, "rebuilt": rebuilt, "went_on": went_on}))


if __name__ == "__main__":
    asyncio.run(main(json.loads(Path(sys.argv[1]).read_text())))
