"""Enrolling a machine through the user's own ssh, and each way in which it can be out of reach."""

import asyncio
import shlex
import subprocess
from contextlib import contextmanager

import pytest
from pydantic import ValidationError

from tests.support.ssh import append, make_key
from tests.support.waiting import eventually, wait_until
from tests.support.world import refusal
from treadle_engine.contracts.hosts import SshWay
from treadle_engine.host.ssh import failures

BEHIND_THE_GATE = """\
Host far
    HostName 127.0.0.1
    Port {port}
    HostKeyAlias box
    User remote
    ProxyJump gate
    RemoteCommand exec tmux
    RequestTTY force
    LocalForward 1 nowhere:1
    RemoteForward 1 nowhere:1
    ExitOnForwardFailure yes
    LogLevel QUIET
Host *
    ControlMaster auto
    ControlPath {sockets}/%n
    ControlPersist yes
"""

ANOTHER_VERSION = """\
#!/bin/sh
echo 'treadle-link {"version": "0.0.1", "contract": "older", "identity": "%s"}'
exec cat >/dev/null
"""


@contextmanager
def ssh_agent(socket):
    with subprocess.Popen(["ssh-agent", "-D", "-a", socket], stdout=subprocess.DEVNULL) as agent:
        try:
            wait_until(socket.exists)
            yield
        finally:
            agent.terminate()


def control_master(command, destination):
    words = ["ssh", "-O", command, destination]
    return subprocess.run(words, capture_output=True).returncode == 0


async def names(world):
    return [host.name for host in (await world.call("host.list")).items]


async def only_blocker(world, thread):
    (blocker,) = (await world.call("thread.preflight", thread=thread)).blockers
    return blocker


async def reconnect(world, machine):
    await machine.go_offline(world)
    machine.restore()
    return await world.call("host.connect", host=machine.name)


async def test_enrolment_honours_the_config_a_jump_host_and_the_agent(
    idle_world, machines, home, tmp_path_factory
):
    world, box, gate = idle_world, machines("box"), machines("gate")
    sockets = tmp_path_factory.mktemp("s")
    append(home / ".ssh/config", BEHIND_THE_GATE.format(port=box.wire.port, sockets=sockets))
    # As when Treadle is started from the desktop: only the login shell knows of the agent.
    append(home / ".profile", f"export SSH_AUTH_SOCK={sockets}/agent\n")
    append(box.here(box.home / ".profile"), "printf 'Welcome, with no line end'\n")
    await world.start()

    with ssh_agent(sockets / "agent"):
        try:
            denied = await refusal(world.call("host.add", name="far", ssh="far"))
            assert (denied.code, await names(world)) == ("ssh_denied", ["local"])
            assert "ssh-add" in denied.message

            subprocess.run(["sh", "-lc", f"ssh-add -q {box.key}"], check=True)
            box.key.unlink()
            far = await world.call("host.add", name="far", ssh="far")
            assert (far.state, far.problem, far.way.ssh) == ("online", None, "far")
            assert "Accepted publickey" in gate.log()
            assert (len(box.daemons()), gate.daemons()) == (1, [])

            twin = await refusal(world.call("host.add", name="twin", ssh="far"))
            assert twin.code == "conflict" and "far" in twin.message
            assert (await world.call("host.show", host="far")).since == far.since

            await world.restart()
            await world.engine.work.hosts.first_try("far")
            again = await world.call("host.show", host="far")
            assert (again.state, again.identity) == ("online", far.identity)

            await world.call("host.remove", host="far")
            assert await names(world) == ["local"]
            await eventually(lambda: not box.processes(), describe=box.command_lines)
            assert control_master("check", "gate") and not control_master("check", "far")
        finally:
            control_master("exit", "gate")


async def test_each_obstacle_is_a_blocker_with_its_way_out(world, machine, home):
    enrolled = await machine.enrol(world)
    thread = await machine.thread(world, "shell", authority="full")
    assert await world.blockers(thread) == []

    async def blocked_by(code):
        assert (await reconnect(world, machine)).state == "blocked"
        blocker = await only_blocker(world, thread)
        assert blocker.code == code and "box" in blocker.message
        return blocker

    async def mended():
        assert (await world.call("host.connect", host="box")).state == "online"

    good_key = machine.key.read_bytes(), machine.key.with_suffix(".pub").read_bytes()
    make_key(machine.key)
    blocker = await blocked_by("ssh_denied")
    assert (blocker.fix.kind, blocker.fix.subject) == ("open_host", "box")
    machine.key.write_bytes(good_key[0])
    machine.key.with_suffix(".pub").write_bytes(good_key[1])
    assert (await world.apply(blocker.other_fixes[0])).state == "online"

    installed = machine.here(machine.home / f".local/lib/treadle/{enrolled.version}/bin/treadle")
    append(installed, ANOTHER_VERSION % enrolled.identity)
    installed.chmod(0o755)
    blocker = await blocked_by("version_mismatch")
    assert "0.0.1" in blocker.message and blocker.fix.command == "treadle host install box"
    installed.unlink()
    await mended()

    identity = machine.here(machine.data / "daemon/identity")
    own = identity.read_text()
    identity.write_text(own[::-1].strip())
    await blocked_by("host_changed")
    assert (await refusal(machine.enrol(world))).code == "host_changed"
    await machine.until(world, "blocked")
    same_machine = (await only_blocker(world, thread)).other_fixes[0]
    assert (await world.apply(same_machine)).identity not in (None, enrolled.identity)
    assert await world.blockers(thread) == []
    identity.write_text(own)
    await blocked_by("host_changed")
    await world.apply(same_machine)

    machine.change_host_key()
    blocker = await blocked_by("host_key_changed")
    subprocess.run(shlex.split(blocker.message.split("`")[1]), check=True, capture_output=True)
    assert (await world.call("host.connect", host="box")).problem.code == "host_key_unknown"
    assert (home / ".ssh/known_hosts").read_text() == ""

    terminal = (await world.call("host.terminal", ssh="box")).id

    shown = []

    async def asks():
        offset = shown[-1].offset if shown else 0
        shown.append(await world.call("terminal.read", terminal=terminal, offset=offset))
        return "(yes/no" in "".join(output.text for output in shown)

    await eventually(asks)
    await world.call("terminal.send", terminal=terminal, text="yes\r")
    await machine.until(world, "online")

    await machine.go_offline(world)
    await world.call("host.remove", host="box")
    await world.restart()
    blocker = await only_blocker(world, thread)
    assert (blocker.code, blocker.fix.command) == ("host_revoked", "treadle host add box --ssh box")
    assert (await refusal(world.call("host.connect", host="box"))).code == "host_revoked"
    assert (await refusal(machine.enrol(world))).code == "host_offline"
    assert (await refusal(world.call("host.browse", host="box"))).code == "host_revoked"
    machine.restore()
    assert (await machine.enrol(world)).identity == enrolled.identity
    assert (await world.do(thread, "pwd")).status == "succeeded"


async def test_a_lost_link_comes_back_by_itself(world, machine, expect_error):
    hosts, hung = world.engine.work.hosts, asyncio.Event()
    await machine.enrol(world)
    thread = await machine.thread(world, "shell", authority="full")

    since = (await world.call("host.show", host="box")).since
    mistyped = world.call("host.add", name="box", ssh="box", command="/absent")
    assert (await refusal(mistyped)).code == "treadle_missing"
    assert (await world.call("host.show", host="box")).since == since

    offline = await machine.go_offline(world)
    blocker = await only_blocker(world, thread)
    assert (blocker.code, blocker.fix.command) == ("host_offline", "treadle host connect box")
    assert offline.sources == 1
    assert "Connection" in (await world.call("host.connect", host="box")).problem.message

    async def hangs_once(name, host):
        if not hung.is_set():
            assert await host.folders_exist([str(machine.workspace)]) == [True]
            hung.set()
            await asyncio.Future()
        raise RuntimeError("a broken hook")

    expect_error("Catching up with box failed")
    hosts.on_connected.append(hangs_once)
    machine.restore()
    await eventually(hung.is_set)
    assert hosts.state("box") == "connecting"
    await machine.go_offline(world)
    machine.restore()
    await machine.until(world, "online")
    assert await world.blockers(thread) == []

    # A sleep leaves a link that neither end has closed.
    machine.cut(silent=True)
    machine.restore()
    states = []
    world.store.on_commit.append(lambda subjects: states.append(hosts.state("box")))
    world.clock.sleep_machine(3600)
    await eventually(lambda: "connecting" in states and states[-1] == "online")
    assert "offline" not in states


async def test_a_refused_enrolment_records_nothing(world, machine, tmp_path):
    async def refused(name="box", ssh="box", **way):
        return await refusal(world.call("host.add", name=name, ssh=ssh, **way))

    assert (await refused(name="local")).code == "invalid"
    assert (await refusal(world.call("host.remove", host="local"))).code == "invalid"
    assert (await refusal(world.call("host.show", host="box"))).code == "not_found"
    with pytest.raises(ValidationError):
        await refused(ssh="-v")
    assert "config file" in (await refused(ssh_config=str(tmp_path / "absent"))).message

    odd = "~/it's $(touch made); `touch made`"
    missing = await refused(command=odd)
    assert missing.code == "treadle_missing" and odd in missing.message
    assert not machine.here(machine.home / "made").exists()
    assert (await refused(command="a\ntouch made")).code == "invalid"

    assert "without answering" in (await refused(command="/bin/true")).message

    program = machine.here(machine.home / odd.removeprefix("~/"))
    program.write_text("#!/bin/sh\necho 'No such command' >&2; exit 2\n")
    program.chmod(0o755)
    assert (await refused(command=odd)).code == "version_mismatch"
    assert "would not replace" in (await refused(command=odd, install=True)).message
    assert await names(world) == ["local"]


@pytest.mark.parametrize(
    ("stderr", "reason"),
    [
        (
            "ssh: Could not resolve hostname box: Name or service not known\r\n",
            "Could not resolve hostname box: Name or service not known.",
        ),
        (
            "ssh: connect to host gate port 22: Connection refused\r\n"
            "kex_exchange_identification: Connection closed by remote host\r\n"
            "Connection closed by UNKNOWN port 65535\r\n",
            "Connect to host gate port 22: Connection refused.",
        ),
        (
            "A banner\nTimeout, server box not responding.\r\n",
            "Timeout, server box not responding.",
        ),
    ],
)
def test_offline_gives_the_reason_of_ssh(stderr, reason):
    error = failures.explain(SshWay(ssh="box"), 255, stderr)
    assert (error.code, error.message) == ("host_offline", f"ssh cannot reach box. {reason}")
