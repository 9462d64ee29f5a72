"""Push a branch, and open a pull request with the user's `gh`."""

import asyncio
import re
import shutil

from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.host_landing import Outcome, PullRequest
from treadle_engine.host.landing.repository import Repository, scratch_folder, written

_ADDRESS = re.compile(r"https?://\S+/pull/\d+")


async def remote_of(repository: Repository, branch: str) -> str | None:
    """In the order in which git chooses."""
    remotes = await _remotes(repository)
    if len(remotes) < 2:
        return next(iter(remotes), None)
    for key in (f"branch.{branch}.pushRemote", "remote.pushDefault", f"branch.{branch}.remote"):
        if (remote := await repository.text("config", key)) in remotes:
            return remote
    return "origin" if "origin" in remotes else None


async def find_gh(repository: Repository) -> str | None:
    return await asyncio.to_thread(shutil.which, "gh", path=repository.git.env["PATH"])


async def push(repository: Repository, remote: str, branch: str) -> Outcome:
    follows = await repository.text("config", f"branch.{branch}.merge")
    options = [] if follows else ["--set-upstream"]
    ref = f"refs/heads/{branch}"
    locks = ["config", f"refs/remotes/{remote}/{branch}"]
    return await repository.as_user("push", *options, "--", remote, f"{ref}:{ref}", locks=locks)


async def open_pull_request(repository: Repository, branch: str, request: PullRequest) -> Outcome:
    if (program := await find_gh(repository)) is None:
        raise TreadleError(Code.UNSUPPORTED, "GitHub's gh is not installed.")
    remotes = await _remotes(repository)
    options = [f"--title={request.title}", *(["--draft"] if request.draft else [])]
    # With a fork among the remotes, gh knows better whose branch it is.
    if len(remotes) == 1:
        options.append(f"--head={branch}")
    if request.base:
        remote, _, name = request.base.partition("/")
        options.append(f"--base={name if remote in remotes else request.base}")
    async with scratch_folder() as scratch:
        body = await written(scratch / "body", request.body.encode())
        outcome = await repository.run(program, "pr", "create", *options, f"--body-file={body}")
    addresses = _ADDRESS.findall(outcome.output)
    if addresses and (outcome.ok or "already exists" in outcome.output):
        return Outcome(ok=True, output=outcome.output, result=addresses[-1])
    return outcome


async def _remotes(repository: Repository) -> list[str]:
    return (await repository.text("remote") or "").split()
