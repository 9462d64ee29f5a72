"""Real programs on real pseudo-terminals."""

import asyncio
import os
import re
import signal

import pytest

from tests.host.agents.driver import is_running, pid_in
from tests.support.waiting import TIMEOUT
from treadle_engine.contracts import limits
from treadle_engine.contracts.agents import AgentLaunch
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.host_terminals import StartTerminal
from treadle_engine.contracts.terminals import TerminalSize
from treadle_engine.host.processes.registry import ProcessRegistry
from treadle_engine.host.terminals.service import Terminals
from treadle_engine.host.terminals.transcript import READ_CHARS, Transcript


class Login:
    async def get(self):
        return {**os.environ, "SHELL": "/bin/bash", "TMUX": "outer", "FROM_LOGIN": "yes"}


class Reader:
    def __init__(self, terminals):
        self.terminals = terminals
        self.text = ""
        self.offset = 0

    async def more(self):
        output = await self.terminals.read("t", self.offset, TIMEOUT)
        assert output.text or output.exit_code is not None, self.text[-500:]
        assert not output.skipped
        self.text += output.text
        self.offset = output.offset
        return output.exit_code

    async def until(self, pattern):
        while not (match := re.search(pattern, self.text)):
            assert await self.more() is None or re.search(pattern, self.text), self.text[-500:]
        return match

    async def to_end(self):
        while (exit_code := await self.more()) is None:
            pass
        return exit_code


@pytest.fixture
async def terminals(tmp_path):
    terminals = Terminals(ProcessRegistry(tmp_path / "records"), Login(), tmp_path / "empty")
    yield terminals
    await terminals.close_all()
    assert list(tmp_path.glob("records/*")) == []


@pytest.fixture
def start(terminals, tmp_path):
    async def start(*command, folder=tmp_path):
        program = AgentLaunch(protocol="acp", command=list(command)) if command else None
        size = TerminalSize(rows=30, columns=100)
        await terminals.open(
            StartTerminal(terminal="t", size=size, folder=str(folder), program=program)
        )
        return Reader(terminals)

    return start


async def refusal(call):
    with pytest.raises(TreadleError) as refused:
        await call
    return refused.value.code


async def test_a_program_owns_its_terminal_and_has_the_login_environment(
    start, terminals, tmp_path
):
    reader = await start(
        "sh",
        "-c",
        'stty size </dev/tty; echo "$TERM $FROM_LOGIN [$TMUX] $PWD"; yes | head -1; read name;'
        'stty size; echo "hello $name"; exit 3',
    )
    await reader.until("y\r\n")
    assert reader.text == f"30 100\r\nxterm-256color yes [] {tmp_path}\r\ny\r\n"
    await terminals.resize("t", TerminalSize(rows=10, columns=40))
    await terminals.write("t", "cafè\x7fé\r")
    assert await reader.to_end() == await terminals.wait("t") == 3
    assert reader.text.endswith("10 40\r\nhello café\r\n")
    assert await refusal(terminals.write("t", "more")) == "conflict"


async def test_closing_a_shell_ends_all_that_it_started(start, terminals):
    reader = await start()
    await terminals.write(
        "t",
        "nohup sleep 600 & a=$!; (setsid sh -c 'echo pids $0 $1 $$.; exec sleep 600' $$ $a &)\r",
    )
    pids = [int(pid) for pid in (await reader.until(r"pids (\d+) (\d+) (\d+)\.")).groups()]
    assert all(map(is_running, pids))
    waiting = asyncio.create_task(terminals.wait("t"))
    await asyncio.sleep(0)
    await terminals.close("t")
    assert not any(map(is_running, pids))
    assert await waiting != 0
    await terminals.close("t")
    assert await refusal(terminals.read("t", 0, 0)) == "not_found"


async def test_the_start_after_a_crash_ends_a_terminal(start, terminals, tmp_path):
    reader = await start("sh", "-c", "trap '' HUP; sleep 600 & echo $!; wait $!")
    pid = int((await reader.until(r"(\d+)\r"))[1])

    await ProcessRegistry(tmp_path / "records").end_leftovers()
    assert not is_running(pid)
    assert await terminals.wait("t") != 0


@pytest.mark.parametrize("opener", ["xdg-open", '"$BROWSER"'])
async def test_a_browser_outlives_the_sign_in(start, terminals, tmp_path, monkeypatch, opener):
    browser = tmp_path / "xdg-open"
    browser.write_text('#!/bin/sh\necho "$1$BROWSER" > opened; echo $$ > pid; exec sleep 60\n')
    browser.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv("DISPLAY", "none")
    reader = await start("sh", "-c", f"{opener} https://a.test/; echo waiting; sleep 600")
    await reader.until("waiting")
    pid = await pid_in(tmp_path / "pid")
    await terminals.close("t")
    assert is_running(pid)
    os.kill(pid, signal.SIGKILL)
    assert (tmp_path / "opened").read_text() == "https://a.test/\n"


async def test_what_cannot_start_says_why(start, tmp_path):
    assert await refusal(start("no-such-program")) == "agent_missing"
    assert await refusal(start(folder=tmp_path / "gone")) == "workspace_missing"
    broken = tmp_path / "broken"
    broken.write_text("#!/no/such/interpreter\n")
    broken.chmod(0o755)
    reader = await start(str(broken))
    assert await reader.to_end() == 126
    assert "broken could not be started" in reader.text


async def test_a_reader_loses_nothing_of_a_flood(start):
    reader = await start("seq", "250000")
    assert await reader.to_end() == 0
    assert reader.text.split() == [str(number) for number in range(1, 250001)]


async def test_a_flood_waits_for_its_reader_and_can_be_interrupted(start, terminals):
    reader = await start("yes")
    while reader.offset < 3 * READ_CHARS:
        await reader.more()
    interrupted_at = reader.offset
    await terminals.write("t", "\x03")
    assert await reader.to_end() == 130
    assert reader.offset - interrupted_at < 10 * READ_CHARS


async def test_an_unwatched_program_finishes_and_only_its_tail_is_kept(start, terminals):
    await start("seq", "200000")
    assert await terminals.wait("t") == 0
    first = await terminals.read("t", 0, 0)
    assert first.skipped and first.exit_code is None
    reader = Reader(terminals)
    reader.offset = first.offset
    await reader.to_end()
    assert len(first.text + reader.text) == limits.TERMINAL_KEPT_CHARS
    assert reader.text.endswith("200000\r\n")


async def test_a_big_paste_arrives_whole(start, terminals, tmp_path):
    reader = await start("sh", "-c", "stty raw -echo; echo ready; head -c 900000 > pasted")
    await reader.until("ready")
    paste = "".join(f"{number:07}é" for number in range(100_000))
    await terminals.write("t", paste)
    assert await reader.to_end() == 0
    assert (tmp_path / "pasted").read_text() == paste


async def test_unread_input_is_bounded_and_an_interrupt_passes_it(start, terminals):
    reader = await start("sh", "-c", "stty -icanon -echo; echo ready; exec sleep 600")
    await reader.until("ready")
    paste = "x" * limits.TERMINAL_INPUT_CHARS
    for _ in range(4):
        await terminals.write("t", paste)
    assert await refusal(terminals.write("t", paste)) == "limit"
    await terminals.write("t", "\x03")
    assert await reader.to_end() == 130


def test_a_character_may_be_split_and_a_second_reading_is_a_replay():
    transcript = Transcript()
    for byte in "日本🙂".encode():
        transcript.add(bytes([byte]))
    first = transcript.read(0)
    transcript.add(b"\xffnew\xe6")
    transcript.finish(0)
    again = transcript.read(0)
    rest = transcript.read(again.offset)
    assert (first.text, first.replayed) == ("日本🙂", False)
    assert (again.text, again.replayed, again.exit_code) == ("日本🙂", True, None)
    assert (rest.text, rest.replayed, rest.exit_code) == ("\ufffdnew\ufffd", False, 0)
