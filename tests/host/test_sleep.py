import asyncio
import os
import sys

import psutil
import pytest

from tests.host.workspaces.pids import is_running
from tests.support.waiting import eventually
from treadle_engine.host import sleep
from treadle_engine.host.sleep import SleepInhibitor


class StandIn:
    """Takes the place of the system's program, as the only one on PATH."""

    def __init__(self, folder):
        self.folder = folder
        self.calls = folder / "calls"
        self.calls.touch()

    def install(self, then="exec /bin/cat"):
        for name in ("systemd-inhibit", "caffeinate"):
            (self.folder / name).write_text(f'#!/bin/sh\necho $$ "$@" >>"{self.calls}"\n{then}\n')
            (self.folder / name).chmod(0o755)

    def started(self):
        return [int(line.split()[0]) for line in self.calls.read_text().splitlines()]

    def holding(self):
        return [pid for pid in self.started() if is_running(pid)]


@pytest.fixture
def system(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sleep, "SYSTEMD_STATE", tmp_path)
    return StandIn(tmp_path)


async def test_one_request_is_held_until_it_is_no_longer_wanted(system):
    system.install()
    inhibitor = SleepInhibitor()
    await asyncio.gather(inhibitor.set(True), inhibitor.set(True))
    await eventually(system.holding)
    assert system.calls.read_text().split()[1] in ("--what=idle", "-i")

    await inhibitor.set(False)
    assert (len(system.started()), system.holding()) == (1, [])

    await inhibitor.set(True)
    await eventually(system.holding)
    await inhibitor.set(False)
    assert (len(system.started()), system.holding()) == (2, [])


async def test_the_request_ends_with_an_engine_that_is_killed(system):
    system.install()
    script = (
        "import asyncio, pathlib\n"
        "from treadle_engine.host import sleep\n"
        "sleep.SYSTEMD_STATE = pathlib.Path('/')\n"
        "async def main():\n"
        "    inhibitor = sleep.SleepInhibitor()\n"
        "    await inhibitor.set(True)\n"
        "    await asyncio.Event().wait()\n"
        "asyncio.run(main())"
    )
    engine = await asyncio.create_subprocess_exec(sys.executable, "-c", script, env=os.environ)
    try:
        await eventually(system.holding)
    finally:
        engine.kill()
        await engine.wait()
    await eventually(lambda: not system.holding())


async def test_a_system_without_the_program_is_no_error(system, caplog):
    inhibitor = SleepInhibitor()
    await inhibitor.set(True)
    await inhibitor.set(False)
    assert caplog.messages == []


async def test_a_refusal_is_quiet_and_the_next_request_asks_again(system, capfd):
    system.install(then="echo Access denied >&2; exit 1")
    inhibitor = SleepInhibitor()

    async def asked_twice():
        await inhibitor.set(True)
        return len(system.started()) >= 2

    await eventually(asked_twice)
    await inhibitor.set(False)
    assert capfd.readouterr().err == ""


async def test_nothing_is_started_where_systemd_does_not_run(system, monkeypatch):
    system.install()
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(sleep, "SYSTEMD_STATE", system.folder / "absent")
    children = set(psutil.Process().children())
    await SleepInhibitor().set(True)
    assert set(psutil.Process().children()) <= children
