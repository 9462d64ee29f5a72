import asyncio
import json
import random
import subprocess
from pathlib import Path

import pytest
from mcp import Client, StdioServerParameters

from tests.host.agents.driver import fake_launch
from tests.host.daemon.driver import WAY, events_of, receive_until, refusal, until_file
from tests.support.waiting import eventually
from treadle_engine.contracts.events import AgentExited, TurnEnded
from treadle_engine.contracts.host import Prompt, Shelve
from treadle_engine.contracts.host_links import waiting_for_host
from treadle_engine.contracts.host_tools import CallWithdrawn, ToolOffer, ToolResult
from treadle_engine.host.helpers import helper_command


def patiently(call):
    with waiting_for_host():
        return asyncio.create_task(call)


def reply_was_lost(box, part=b'"reply"'):
    return eventually(lambda: any(part in line for line in box.pipe.lost))


class Commits:
    """Each commit counts itself in a hook, and waits there until it is let go."""

    def __init__(self, folder):
        self._folder = folder
        self._git("init", "-q")
        self._git("config", "user.name", "Tester")
        self._git("config", "user.email", "tester@example.com")
        hook = folder / ".git/hooks/pre-commit"
        hook.write_text(f"#!/bin/sh\necho >> .git/begun; {until_file('.git/go')}; rm .git/go\n")
        hook.chmod(0o755)
        (folder / ".git/begun").touch()

    @property
    def begun(self):
        return len((self._folder / ".git/begun").read_text())

    @property
    def made(self):
        return self._git("log", "--all", "--reverse", "--format=%s").split()

    async def begin(self, host, name):
        before = self.begun
        (self._folder / name).touch()
        committing = patiently(host.landing.commit(str(self._folder), name, None))
        await eventually(lambda: self.begun > before)
        return committing

    def let_go(self):
        (self._folder / ".git/go").touch()

    def _git(self, *words):
        return subprocess.check_output(["git", *words], cwd=self._folder, text=True)


async def test_a_command_runs_once_whatever_is_lost(box):
    commits, folder = Commits(box.workspace), str(box.workspace)
    host = box.host()
    assert (await refusal(host.catalogue())).code == "host_offline"
    early = patiently(host.folders_exist([folder, "/nowhere"]))
    await host.connect(WAY, None)
    assert await early == [True, False]

    # The link is cut while it runs, and then its reply is lost too.
    committing = await commits.begin(host, "once")
    await box.cut(host)
    assert (await refusal(host.catalogue())).message == "The pipe has ended."
    await host.connect(WAY, None)
    box.pipe.deaf = True
    commits.let_go()
    await reply_was_lost(box)
    await box.cut(host)
    await host.connect(WAY, None)
    assert (await committing).ok and commits.begun == 1

    # A read that takes what it gives loses nothing.
    await host.checks.start("check", folder, "echo said; sleep 600")
    box.pipe.deaf = True
    reading = patiently(host.checks.read("check"))
    await reply_was_lost(box, b"said")
    await box.cut(host)
    await host.connect(WAY, None)
    assert (await reading).text == "said\n"
    await host.checks.end("check")

    # Cancelling ends git there.
    committing = await commits.begin(host, "cancelled")
    committing.cancel()
    with pytest.raises(asyncio.CancelledError):
        await committing
    await eventually(lambda: not box.working())

    # A new engine lets the old one's git command finish, and looks only then.
    orphan = await commits.begin(host, "orphan")
    await host.close()
    assert "may or may not" in (await refusal(orphan)).message
    host = await box.linked_host()
    looking = asyncio.create_task(host.landing.standing(folder, None))
    await host.catalogue()
    commits.let_go()
    assert (await looking).uncommitted == []

    committing = await commits.begin(host, "unsure")
    await box.kill_daemon(host)
    await host.connect(WAY, None)
    unsure = await refusal(committing)
    assert unsure.code == "engine_stopped" and "may or may not" in unsure.message
    commits.let_go()
    await eventually(lambda: not box.working())
    assert commits.begun == 4 and commits.made[:2] == ["once", "orphan"]


async def test_what_a_caller_gave_up_on_is_ended_or_never_happens(box):
    host = await box.linked_host()
    box.pipe.deaf = True
    secret = {"KEY": "a-made-up-key"}
    opening = asyncio.create_task(host.open_session(box.session("lost", env=secret)))
    await reply_was_lost(box)
    assert box.working()
    await box.cut(host)
    assert (await refusal(opening)).code == "host_offline"
    await host.connect(WAY, None)
    await receive_until(host, AgentExited)
    assert not box.working() and await host.living_carriers() == []

    await host.open_session(box.session("kept", launch=fake_launch(), env=secret, authority="ask"))
    prompt = Prompt(message="first", text="private words")
    box.pipe.mute = True
    prompting = asyncio.create_task(host.prompt("kept", prompt))
    await asyncio.sleep(0)
    await box.cut(host)
    await refusal(prompting)
    await host.connect(WAY, None)
    assert not await host.took("first")
    await host.prompt("kept", prompt)
    assert await host.took("first")
    assert events_of(await receive_until(host, TurnEnded))[-1].outcome == "succeeded"
    assert b"a-made-up-key" not in box.stored() and b"private words" not in box.stored()


async def test_files_and_tool_calls_cross_and_the_tools_say_when_the_engine_is_away(box, tmp_path):
    host = await box.linked_host()
    for size in (0, 256 * 1024, 700_001):
        content = tmp_path / "content"
        content.write_bytes(random.Random(size).randbytes(size))
        request = Shelve(shelf="shelf", attachment="a", name="näme", content=str(content))
        shelved = Path(await host.shelve(request))
        assert shelved.is_relative_to(box.data) and shelved.read_bytes() == content.read_bytes()
    await eventually(lambda: not list(box.data.glob("daemon/nodes/*/uploads/*")))
    content.unlink()
    assert (await refusal(host.shelve(request))).code == "attachment_unavailable"
    listed = await host.list_folders(str(tmp_path), hidden=False)
    assert box.workspace.name in [folder.name for folder in listed.items]

    env = {"PASS": "made-up-token"}
    offer = ToolOffer(guide="There are four tools.", token_variable="PASS")
    terms = {"launch": fake_launch(), "authority": "ask", "tools": offer, "env": env}
    await host.open_session(box.session("first", **terms))
    (socket,) = box.data.glob("daemon/nodes/*/host/tools/socket")
    program, *arguments = [*helper_command("tools"), str(socket), "PASS"]
    async with Client(StdioServerParameters(command=program, args=arguments, env=env)) as agent:

        async def listing():
            return json.loads((await agent.call_tool("thread_list", {})).content[0].text)

        in_flight = asyncio.create_task(listing())
        (call,) = await host.tools.calls()
        await box.cut(host)
        assert await host.tools.calls() == [CallWithdrawn(call=call.id)]
        assert "may or may not" in (await in_flight)["error"]["message"]
        assert (await listing())["error"]["code"] == "host_offline"

        calls = asyncio.create_task(host.tools.calls())
        await host.connect(WAY, None)
        answered = asyncio.create_task(listing())
        (call,) = await calls
        await host.tools.answer(ToolResult(call=call.id, text='{"threads": []}'))
        assert await answered == {"threads": []}
