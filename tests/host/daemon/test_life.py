import asyncio
import json
import signal
import stat
import subprocess
import sys

import psutil

from tests.host.daemon.driver import (
    NODE,
    TREADLE,
    WAY,
    output_of,
    receive_until,
    refusal,
    until_file,
)
from tests.support.waiting import eventually
from treadle_engine.contracts.base import Problem
from treadle_engine.contracts.events import AgentExited, TextAdded, TurnEnded
from treadle_engine.contracts.host_links import waiting_for_host


def printing(text):
    """Treadle behind a login profile that prints this."""
    return ["sh", "-c", 'printf %s "$0"; exec "$@"', text, *TREADLE]


async def test_only_the_enrolled_host_is_linked_and_revoking_it_ends_everything(box):
    def treadle(*words):
        return subprocess.check_output([*TREADLE, "daemon", *words], env=box.env, text=True)

    assert "No engine uses" in treadle("status") and not box.data.exists()
    host = box.host()
    assert (await refusal(host.connect(WAY, "another"))).code == "host_changed"
    assert (await refusal(host.catalogue())).code == "host_changed"
    identity = (box.data / "daemon/identity").read_text()
    assert "“twin”" in (await refusal(host.connect(WAY, None, {identity: "twin"}))).message
    box.treadle = printing('treadle-link {"version": "9.0", "contract": 7, "identity": "x"}\n')
    mismatch = await refusal(host.connect(WAY, None))
    assert not (box.data / "daemon/nodes").exists()

    box.treadle = printing('Welcome\n{"kind": "end"}\ntreadle-link {\nno newline')
    greeting = await host.connect(WAY, identity)
    assert mismatch.code == "version_mismatch"
    assert "9.0" in mismatch.message and greeting.version in mismatch.message
    await box.begin(host, "first", "echo begun; sleep 600")
    await receive_until(host, TextAdded)
    (said,) = json.loads(treadle("status", "--json"))["items"]
    assert (said["node"], said["linked"], said["agents"], said["turns"]) == (NODE, True, 1, 1)
    assert stat.S_IMODE((box.data / "daemon").stat().st_mode) == 0o700
    assert not psutil.Process(said["pid"]).net_connections("inet")

    with waiting_for_host():
        await host.revoke(Problem(code="host_revoked", message="It was revoked."))
        assert (await refusal(host.catalogue())).code == "host_revoked"
    assert not box.working() and box.status()["pid"] is None
    assert (await host.lost()).code == "host_revoked"
    await host.connect(WAY, identity)
    await receive_until(host, AgentExited)
    assert NODE in treadle("stop") and box.status()["pid"] is None


async def test_a_daemon_of_another_version_is_replaced_once_its_turn_has_ended(box):
    old = await box.serve("greeting.CONTRACT = 'old'")
    # A link that passes for this version with the engine, and for the old one with the daemon.
    old_link = (
        "from treadle_engine import host_daemon as d\n"
        "d.this_build = lambda ours=d.this_build(): ours._replace(contract='old')\n"
        "from treadle.__main__ import main\nmain()"
    )
    box.treadle = [sys.executable, "-c", old_link]
    host = await box.linked_host()
    await box.begin(host, "first", f"{until_file('go')}; echo done")
    await host.close()

    box.treadle, host = TREADLE, box.host()
    blocker = await refusal(host.connect(WAY, None))
    assert blocker.code == "version_mismatch" and "work under way" in blocker.message
    (box.workspace / "go").touch()
    await eventually(lambda: box.status()["turns"] == 0)
    await host.connect(WAY, None)
    assert await old.wait() == 0
    assert output_of(await receive_until(host, AgentExited)) == "done\n"


async def test_a_daemon_notices_silence_and_winds_down_but_never_during_a_turn(box):
    # The short limits begin at a signal, so that a slow start cannot run into them.
    daemon = await box.serve(
        "import pathlib, signal, treadle_engine.host.sleep as sleep\n"
        "sleep.SYSTEMD_STATE, sleep._COMMANDS['linux'] = pathlib.Path('/'), ['cat']\n"
        "short = dict(LINK_SILENCE_SECONDS=0.2, DAEMON_IDLE_SECONDS=0.2)\n"
        "signal.signal(signal.SIGUSR1, lambda *_: vars(limits).update(short))"
    )
    host = await box.linked_host()
    await asyncio.gather(
        host.open_session(box.session("idle")), box.begin(host, "busy", until_file("go"))
    )
    daemon.send_signal(signal.SIGUSR1)
    await host.catalogue()
    box.pipe.mute = True
    await host.lost()
    await eventually(lambda: box.status()["agents"] == 1)
    assert box.status()["turns"] == 1 and not box.status()["linked"]
    assert ["cat"] in [child.cmdline() for child in psutil.Process(daemon.pid).children()]
    (box.workspace / "go").touch()
    await daemon.wait()
    assert not box.working()

    await host.connect(WAY, None)
    await receive_until(host, TurnEnded)


def test_the_daemon_loads_no_qt_and_nothing_of_the_engine():
    program = (
        "import sys, treadle.cli.main, treadle.cli.commands.daemon\n"
        "from treadle_engine import host_daemon\n"
        "print(*sys.modules)\n"
        "import treadle_engine.host.daemon.server\n"
        "print(*sys.modules)"
    )
    linking, serving = map(
        str.split, subprocess.check_output([sys.executable, "-c", program], text=True).splitlines()
    )
    assert "treadle_engine.host.local" in serving and "treadle_engine.host.local" not in linking
    assert "pydantic" not in linking
    rooms = {name.split(".")[1] for name in serving if name.startswith("treadle_engine.")}
    assert rooms == {"contracts", "client", "host", "socket_pipe", "sockets"}
    assert not {"PySide6", "qasync", "sqlalchemy", "aiohttp", "treadle.ui"} & set(serving)
