"""The part of the host contract for landing.

`folder` is a workspace, and paths are relative to it. `base` is the name of a branch.
"""

from typing import Literal, Protocol

from treadle_engine.contracts.base import Model


class Standing(Model):
    """A workspace as its repository sees it."""

    is_repository: bool = False
    branch: str | None = None
    head: str | None = None
    uncommitted: list[str] = []
    stranded: list[str] = []
    """Submodules that were moved to a commit which none of their remotes has."""
    merging: bool = False
    base_commit: str | None = None
    base_is_branch: bool = False
    ahead: bool = False
    """Its commits hold changes that the base lacks."""
    remote: str | None = None
    """Where its branch would be pushed."""
    unpushed: bool = False
    has_gh: bool = False


class Outcome(Model):
    """Of a command that may run the user's hooks, and so have something to say."""

    ok: bool
    output: str = ""
    result: str | None = None
    """The commit or the address that it made."""


class Landed(Model):
    head: str
    """The commit that held the work."""
    commit: str
    """The base's, once it had that work."""


class Candidate(Model):
    """A worktree in a trial merge."""

    id: str
    folder: str
    base: str
    conflicted: list[str] = []
    """Files in which a merge may have left conflict markers."""


class Clash(Model):
    first: str
    second: str | None
    """None when it is with the base."""
    paths: list[str]
    conflicts: list[str]


class Trial(Model):
    clashes: list[Clash]
    bases: dict[str, str]
    """The commit that each candidate's base was at."""


class Merge(Model):
    base_commit: str
    conflicts: list[str] = []
    made: Outcome | None = None
    """None when there are conflicts, or when the base would not change."""


class Move(Model):
    """Of a branch, with the checkout that has it."""

    branch: str
    old: str
    new: str


class Moved(Model):
    state: Literal["ready", "moved", "overtaken", "in_the_way", "half_done", "failed"]
    """`overtaken`: the branch is no longer at `old`. Only `half_done` leaves anything amiss."""
    checkout: str | None = None
    paths: list[str] = []
    """Those in the way, relative to the checkout."""
    reason: str = ""
    output: str = ""


class PullRequest(Model):
    base: str | None
    title: str
    body: str
    draft: bool


class HostLanding(Protocol):
    async def standing(self, folder: str, base: str | None) -> Standing: ...

    async def commit(self, folder: str, message: str, paths: list[str] | None) -> Outcome:
        """Everything, or only these paths, which leaves what else is staged."""

    async def marked(self, folder: str, base: str | None, suspects: list[str]) -> list[str]:
        """Which of these files, and of the unmerged ones, hold conflict markers."""

    async def trial(self, candidates: list[Candidate]) -> Trial:
        """Merge them with each other and with their bases. It leaves no trace."""

    async def merge(
        self, folder: str, base: str, head: str, message: str, squash: bool, earlier: Landed | None
    ) -> Merge:
        """Make the commit that the base would move to. No checkout or ref is touched."""

    async def bring_in(self, folder: str, base: str) -> Outcome:
        """Merge the base into the workspace, uncommitted, with markers where they conflict."""

    async def look_ahead(self, folder: str, move: Move) -> Moved:
        """`ready`, or why the move would be refused."""

    async def move(self, folder: str, move: Move) -> Moved:
        """A fast-forward where the branch is checked out, else compare-and-swap."""

    async def mend(self, folder: str, move: Move, *, keep_copies: bool = False) -> Moved:
        """Finish a move that was cut off, or say `ready` if it had not begun.

        A file that is neither the old nor the new one stops it, unless copies are to be kept.
        """

    async def plan_catch_up(self, folder: str, head: str, landed: str) -> Move | None:
        """How the workspace's own branch, if still at `head`, comes to hold what was landed."""

    async def push(self, folder: str, remote: str, branch: str) -> Outcome: ...

    async def open_pull_request(self, folder: str, branch: str, request: PullRequest) -> Outcome:
        """One that is open already counts as opened."""
