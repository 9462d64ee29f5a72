"""Implements `contracts.host_landing`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_landing import (
    Candidate,
    Landed,
    Merge,
    Move,
    Moved,
    Outcome,
    PullRequest,
    Standing,
    Trial,
)
from treadle_engine.host.landing import committing, merging, moving, publishing, trials
from treadle_engine.host.landing.repository import Repository
from treadle_engine.host.parts import Parts
from treadle_engine.host.workspaces.git import GitError

# A command that runs hooks has a limit of its own, which keeps their output.
_SECONDS = 2 * limits.GIT_SECONDS


class Landing:
    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    async def standing(self, folder: str, base: str | None) -> Standing:
        async with _bounded():
            try:
                repository = await Repository.find(self._parts, folder)
            except TreadleError:
                # The folder is gone, or git is not installed.
                return Standing()
            return await committing.read_standing(repository, base) if repository else Standing()

    async def commit(self, folder: str, message: str, paths: list[str] | None) -> Outcome:
        async with self._open(folder) as repository:
            only = None if paths is None else repository.from_shown(paths)
            return await committing.commit(repository, message, only)

    async def marked(self, folder: str, base: str | None, suspects: list[str]) -> list[str]:
        async with self._open(folder) as repository:
            found = await committing.marked(repository, base, repository.from_shown(suspects))
            return repository.shown(found)

    async def trial(self, candidates: list[Candidate]) -> Trial:
        async with _bounded():
            return await trials.run_trial(self._parts, candidates)

    async def merge(
        self, folder: str, base: str, head: str, message: str, squash: bool, earlier: Landed | None
    ) -> Merge:
        async with self._open(folder) as repository:
            return await merging.merge(repository, base, head, message, squash, earlier)

    async def bring_in(self, folder: str, base: str) -> Outcome:
        async with self._open(folder) as repository:
            return await merging.bring_in(repository, base)

    async def look_ahead(self, folder: str, move: Move) -> Moved:
        async with self._open(folder) as repository:
            return await moving.look_ahead(repository, move)

    async def move(self, folder: str, move: Move) -> Moved:
        async with self._open(folder) as repository:
            return await moving.make(repository, move)

    async def mend(self, folder: str, move: Move, *, keep_copies: bool = False) -> Moved:
        async with self._open(folder) as repository:
            return await moving.mend(repository, move, keep_copies=keep_copies)

    async def plan_catch_up(self, folder: str, head: str, landed: str) -> Move | None:
        async with self._open(folder) as repository:
            return await merging.plan_catch_up(repository, head, landed)

    async def push(self, folder: str, remote: str, branch: str) -> Outcome:
        async with self._open(folder) as repository:
            return await publishing.push(repository, remote, branch)

    async def open_pull_request(self, folder: str, branch: str, request: PullRequest) -> Outcome:
        async with self._open(folder) as repository:
            return await publishing.open_pull_request(repository, branch, request)

    @asynccontextmanager
    async def _open(self, folder: str) -> AsyncIterator[Repository]:
        async with _bounded():
            if (repository := await Repository.find(self._parts, folder)) is None:
                raise TreadleError(Code.UNSUPPORTED, f"{folder} is not in a git repository.")
            yield repository


@asynccontextmanager
async def _bounded() -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(_SECONDS):
            yield
    except TimeoutError:
        raise TreadleError(Code.TIMEOUT, f"Git took over {_SECONDS} seconds.") from None
    except GitError as error:
        raise TreadleError(Code.GIT_FAILED, error.message) from error
    except OSError as error:
        raise TreadleError(Code.GIT_FAILED, f"Git could not be run: {error}") from error
