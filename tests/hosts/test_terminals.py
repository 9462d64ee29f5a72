"""A terminal on another host, through a cut link and the death of its daemon."""

import asyncio

from tests.support.waiting import eventually
from tests.support.world import refusal


class Screen:
    def __init__(self, world, terminal):
        self.world, self.id = world, terminal.id
        self.text, self.offset = "", 0

    async def type(self, line):
        await self.world.call("terminal.send", terminal=self.id, text=f"{line}\r")

    async def read(self):
        output = await self.world.call(
            "terminal.read", terminal=self.id, offset=self.offset, timeout=30
        )
        assert output.text or output.exit_code is not None, self.text
        self.text, self.offset = self.text + output.text, output.offset
        return output

    async def see(self, text):
        while text not in self.text:
            assert (await self.read()).exit_code is None, self.text


async def test_a_shell_outlasts_the_link_but_not_its_daemon(world, machine):
    await machine.enrol(world)
    thread = await machine.thread(world, "shell")

    async def open_screen():
        return Screen(world, await world.call("terminal.open", thread=thread))

    async def live():
        return [each.id for each in (await world.call("terminal.list")).items if each.live]

    def sleeps():
        return [line for line in machine.command_lines() if line.startswith("sleep 60")]

    kept, closed = await open_screen(), await open_screen()
    await closed.type("sleep 600")
    await eventually(sleeps)
    await kept.type("word=kept; pwd; until [ -e go ]; do sleep 0.05; done; echo $word-away")
    await kept.see(str(machine.workspace))
    reading = asyncio.create_task(kept.see("kept-away"))

    await machine.go_offline(world)
    machine.here(machine.workspace / "go").touch()
    assert (await refusal(kept.type("echo lost"))).code == "host_offline"
    assert (await refusal(open_screen())).code == "host_offline"
    await world.call("terminal.close", terminal=closed.id)
    assert await live() == [kept.id]
    await machine.come_back(world)
    await reading
    await eventually(lambda: not sleeps())
    await kept.type("echo $word-back")
    await kept.see("kept-back")
    assert (kept.text.count("kept-away"), "lost" in kept.text) == (1, False)

    machine.kill_daemon()

    async def none_is_live():
        return not await live()

    await eventually(none_is_live)
    last = await kept.read()
    assert last.exit_code
    assert "daemon on box stopped" in last.text
    assert (await refusal(kept.type("echo"))).code == "conflict"

    # Only the engine that opened a terminal knows of it, so none may outlive that engine.
    await machine.until(world, "online")
    await (await open_screen()).type("sleep 601")
    await eventually(sleeps)
    await world.restart()
    await eventually(lambda: not sleeps())
