"""The part of the host contract for worktrees.

Each command can be given again after a crash. It touches no folder but those that `place` names.
"""

from typing import Protocol

from treadle_engine.contracts.base import Model


class Repository(Model):
    """What a project's folder is part of."""

    exists: bool
    """False for a plain folder, and for one that the repository around it ignores."""
    prefix: str = ""
    """The way from the top of the repository to the folder."""
    current: str | None = None
    branches: list[str] = []
    """The one that changed last comes first."""


class Checkout(Model):
    source: str
    """The project's folder."""
    root: str
    """The top of the worktree, from `place`."""


class Holdings(Model):
    """What a worktree has that its base has not."""

    uncommitted: list[str] = []
    ignored: list[str] = []
    unsaveable: list[str] = []
    unlanded_commits: int = 0
    branch: str | None = None
    """One that holds those commits."""


class Saved(Model):
    head: str
    branch: str | None
    unsaveable: list[str]


class HostWorktrees(Protocol):
    async def repository(self, source: str) -> Repository: ...

    async def start_of(self, source: str, branch: str | None) -> str | None:
        """The commit of that branch or else of HEAD, if there is one and the folder is in it."""

    async def commit_all(self, source: str) -> None:
        """Make the folder's first commit, and its repository if it has none."""

    async def place(self, name: str) -> str:
        """Where the worktree of that name goes. Nothing is made."""

    async def create(self, checkout: Checkout, commit: str) -> str:
        """Check it out, detached, in place of what is there. Returns the project's folder in it."""

    async def check_include_file(self, source: str) -> None:
        """Refuses with `config_invalid` and the line when `.worktreeinclude` has a mistake."""

    async def copy_included(self, checkout: Checkout) -> list[str]:
        """Copy the ignored files that `.worktreeinclude` names, and return their paths."""

    async def attach(self, checkout: Checkout, branch: str, taken: list[str]) -> str:
        """Put a detached worktree on that branch, or on a new one if it has moved or is in use."""

    async def repair(self, checkout: Checkout) -> None:
        """Tie the worktree to its repository, after either has moved."""

    async def holdings(self, checkout: Checkout, base: str | None, branch: str | None) -> Holdings:
        """Of the folder, or of its save when the folder is gone."""

    async def save(self, checkout: Checkout) -> Saved:
        """Keep its commits, index and uncommitted files elsewhere, and detach its HEAD."""

    async def restore(self, checkout: Checkout) -> None:
        """Put what was saved into a worktree that was just created at the saved head."""

    async def remove(self, checkout: Checkout) -> None:
        """Remove the folder, whatever it holds. A save stays."""

    async def forget(self, checkout: Checkout, branch: str | None, base: str | None) -> None:
        """Drop the save, and the branch if the base has all its commits."""

    async def size(self, root: str) -> int: ...
