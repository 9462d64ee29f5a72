"""What the user's own repository says of a workspace. It is only ever read."""

import asyncio

from treadle_engine.contracts import limits
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.git import Git, GitError


async def read_branch(user: Git) -> str | None:
    """The branch, also before its first commit, or else `detached at COMMIT`."""
    if ref := await user.ask("symbolic-ref", "--quiet", "HEAD"):
        return names.to_text(ref.removeprefix(b"refs/heads/"))
    commit = await user.ask("rev-parse", "--short", "HEAD")
    return f"detached at {commit.decode()}" if commit else None


async def is_dirty(user: Git, own: list[bytes]) -> bool:
    """Whether `git status` shows anything but Treadle's `own` folders. False if it is too slow."""
    excluded = [b":(exclude,literal)" + folder for folder in own]
    try:
        async with asyncio.timeout(limits.GIT_STATUS_SECONDS):
            status = await user.run("status", "--porcelain", "--no-renames", "--", ".", *excluded)
    except (GitError, TimeoutError):
        return False
    return bool(status.data)
