"""Find and end all that one process started. Every method blocks, so call it on a worker thread.

No single sign finds a whole tree. A command may start its own session, outlive its parent or empty
its environment, so members are found by a marker in the environment, by descent and by session.
"""

import logging
import os
import signal
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field

import psutil

log = logging.getLogger(__name__)

MARKER_VARIABLE = "TREADLE_PROCESS_TREE"
GRACE_SECONDS = 1.5
_KILL_ROUNDS = 10
_LISTINGS = 10
_EXEC_SECONDS = 0.5


@dataclass(frozen=True)
class Identity:
    """A pid alone may have been given to another process since."""

    pid: int
    created: float


@dataclass(frozen=True)
class Member:
    identity: Identity
    parent: int = field(compare=False)
    session: int = field(compare=False)
    process: psutil.Process = field(compare=False)


class ProcessTree:
    def __init__(self, marker: str, root: Identity | None = None) -> None:
        self.marker = marker
        self.root = root
        self._seen: set[Member] = set()
        self._own: set[Member] | None = None
        self._before_turn: set[int] = set()

    def members(self) -> set[Member]:
        running: set[Member] = set()
        found: set[Member] = set()
        listed: set[int] = set()
        # A member can fork and exit between a listing and the look at it, so list again.
        for _ in range(_LISTINGS):
            if not (new := set(psutil.pids()) - listed):
                break
            listed |= new
            others = _running(new)
            running |= others
            found |= set(filter(self._is_known_or_marked, others))
        self._seen = _with_relatives(found, running)
        return self._seen

    def begin_turn(self) -> None:
        """Note what runs already. Before the first turn, all of that is the agent itself."""
        self._before_turn = set(psutil.pids())
        if self._own is None:
            self._own = self.members()

    def look_closer(self) -> None:
        """The slow half of `begin_turn`, which the prompt need not wait for."""
        self._before_turn &= {member.identity.pid for member in self.members()}

    def end_turn_commands(self) -> None:
        _end(self._turn_commands)

    def end(self) -> None:
        _end(self.members)

    def _turn_commands(self) -> set[Member]:
        """Agents give each command its own session, but not a helper such as an MCP server."""
        members = self.members()
        own_sessions = {member.session for member in self._own or ()}
        in_own_session = {member for member in members if member.session in own_sessions}
        agent = _with_descendants(members & (self._own or set()), in_own_session)
        others = members - agent
        earlier = {member for member in others if member.identity.pid in self._before_turn}
        return others - _with_relatives(earlier, others)

    def _is_known_or_marked(self, member: Member) -> bool:
        if member.identity == self.root or member in self._seen:
            return True
        try:
            return _environment(member.process).get(MARKER_VARIABLE) == self.marker
        except (psutil.Error, OSError):
            return False


def identify(pid: int) -> Identity | None:
    try:
        return Identity(pid, psutil.Process(pid).create_time())
    except psutil.NoSuchProcess:
        return None


def _environment(process: psutil.Process) -> dict[str, str]:
    """In the middle of an exec it reads as empty, as the command line does."""
    if environment := process.environ():
        return environment
    deadline = time.monotonic() + _EXEC_SECONDS
    while not process.cmdline() and time.monotonic() < deadline:
        time.sleep(0.001)
    return process.environ()


def _running(pids: set[int]) -> set[Member]:
    # An agent can start an engine, which then bears the marker. It must not end itself.
    our_session = os.getsid(0)
    running = set()
    for pid in pids:
        with suppress(psutil.Error, OSError):
            # The kernel's threads are in session 0.
            if (session := os.getsid(pid)) in (0, our_session):
                continue
            process = psutil.Process(pid)
            with process.oneshot():
                if process.status() != psutil.STATUS_ZOMBIE:
                    identity = Identity(pid, process.create_time())
                    running.add(Member(identity, process.ppid(), session, process))
    return running


def _with_descendants(found: set[Member], among: set[Member]) -> set[Member]:
    while True:
        pids = {member.identity.pid for member in found}
        children = {member for member in among - found if member.parent in pids}
        if not children:
            return found
        found = found | children


def _with_relatives(found: set[Member], among: set[Member]) -> set[Member]:
    """Adds descendants, and the rest of each session that began inside the tree.

    A server of the user's can run a job with a member's environment. Its own session shows by a
    leader that is no member, or by a process that is older than every member.
    """
    oldest = min((member.identity.created for member in found), default=0)
    while True:
        found = _with_descendants(found, among)
        foreign = {
            member.session
            for member in among - found
            if member.identity.pid == member.session or member.identity.created < oldest
        }
        sessions = {member.session for member in found} - foreign
        siblings = {member for member in among - found if member.session in sessions}
        if not siblings:
            return found
        found = found | siblings


def _end(find: Callable[[], set[Member]]) -> None:
    """Ask first, so that lock files are removed. Look again each time, since a process can fork."""
    members = find()
    for ending in (signal.SIGTERM, *[signal.SIGKILL] * _KILL_ROUNDS):
        if not members:
            return
        for member in members:
            with suppress(psutil.Error):
                member.process.send_signal(ending)
        _wait_until_gone(members, GRACE_SECONDS if ending == signal.SIGTERM else 0.1)
        members = find()
    if members:
        log.warning("Could not end processes %s", [member.identity.pid for member in members])


def _wait_until_gone(members: Iterable[Member], seconds: float) -> None:
    # psutil.wait_procs would reap our own child and take its exit status from asyncio.
    deadline = time.monotonic() + seconds
    while any(map(_is_alive, members)) and time.monotonic() < deadline:
        time.sleep(0.01)


def _is_alive(member: Member) -> bool:
    try:
        return member.process.is_running() and member.process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
