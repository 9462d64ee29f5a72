"""Where a workspace stands, and committing its work."""

import asyncio
import os
from dataclasses import replace
from pathlib import Path

from treadle_engine.contracts.host_landing import Outcome, Standing
from treadle_engine.host.landing import publishing
from treadle_engine.host.landing.repository import Repository, scratch_folder, written
from treadle_engine.host.workspaces.git import listed
from treadle_engine.host.workspaces.objects import SUBMODULE_MODE

_MARKER = r"^(<{7}|>{7})( |$)"
_UNTRACKED = b"??"


async def read_standing(repository: Repository, base: str | None) -> Standing:
    status, branch, head, merge_head = await asyncio.gather(
        repository.status(),
        repository.branch(),
        repository.commit_of("HEAD"),
        repository.commit_of("MERGE_HEAD"),
    )
    base_branch = await repository.commit_of(f"refs/heads/{base}") if base else None
    base_commit = base_branch or (await repository.commit_of(base) if base else None)
    fork = head and base_commit and await repository.text("merge-base", base_commit, head)
    remote = await publishing.remote_of(repository, branch) if branch else None
    pushed = remote and await repository.commit_of(f"refs/remotes/{remote}/{branch}")
    return Standing(
        is_repository=True,
        branch=branch,
        head=head,
        uncommitted=repository.shown(path for path in status if not path.endswith(b"/")),
        stranded=repository.shown(await _stranded(repository, fork or pushed or head)),
        merging=merge_head is not None,
        base_commit=base_commit,
        base_is_branch=base_branch is not None,
        ahead=bool(head and fork and fork != head and await repository.differences(fork, head)),
        remote=remote,
        unpushed=bool(remote and head and not (pushed and await repository.contains(pushed, head))),
        has_gh=bool(remote and await publishing.find_gh(repository)),
    )


async def _stranded(repository: Repository, since: str | None) -> list[bytes]:
    if since is None or not (repository.root / ".gitmodules").exists():
        return []
    compare = ("diff-index", "-z", "--no-renames", "--ignore-submodules=dirty", since, "--")
    records = (await repository.git.run(*compare)).records()
    stranded = []
    for facts, path in zip(records[::2], records[1::2], strict=True):
        inside = replace(repository.git, folder=repository.root / os.fsdecode(path))
        is_submodule = facts.split()[1] == SUBMODULE_MODE and (inside.folder / ".git").exists()
        if is_submodule and await inside.ask("rev-list", "-1", "HEAD", "--not", "--remotes"):
            stranded.append(path)
    return stranded


async def commit(repository: Repository, message: str, paths: list[bytes] | None) -> Outcome:
    async with scratch_folder() as scratch:
        file = await written(scratch / "message", message.encode())
        # A message may begin with `#`, which some settings would strip.
        command = ["commit", "--cleanup=whitespace", "--file", file]
        if paths is None:
            outcome = await _commit_all(repository, command)
        else:
            outcome = await _commit_only(repository, command, paths, scratch)
    if not outcome.ok:
        await repository.require_identity()
        return outcome
    return outcome.model_copy(update={"result": await repository.commit_of("HEAD")})


async def stage_all(repository: Repository) -> None:
    """Less the repositories inside it, which would become links to commits that nobody has."""
    nested = [path for path in await repository.status() if path.endswith(b"/")]
    await repository.git.run(
        *("-c", "core.safecrlf=false", "add", "--all", "--sparse"),
        *("--pathspec-from-file=-", "--pathspec-file-nul"),
        feed=b".\0" + listed(nested, b":(exclude,literal)"),
    )


async def _commit_all(repository: Repository, command: list[str]) -> Outcome:
    async with repository.parts.locks.taking(repository.git, ["index"]) as locking:
        await stage_all(replace(repository, git=locking))
    return await repository.as_user(*command, locks=await repository.checkout_locks())


async def _commit_only(
    repository: Repository, command: list[str], paths: list[bytes], scratch: Path
) -> Outcome:
    status = await repository.status()
    new = [path for path in paths if status.get(path) == _UNTRACKED]
    file = await written(scratch / "paths", listed(paths, b":(literal)"))
    outcome = Outcome(ok=False)
    # `--only` takes no file that git has never heard of.
    if new:
        intend = ("add", "--intent-to-add", "--pathspec-from-file=-", "--pathspec-file-nul")
        await repository.change_index(*intend, feed=listed(new, b":(literal)"))
    try:
        only = ("--only", f"--pathspec-from-file={file}", "--pathspec-file-nul")
        outcome = await repository.as_user(*command, *only, locks=await repository.checkout_locks())
    finally:
        if new and not outcome.ok:
            forget = ("update-index", "--force-remove", "-z", "--stdin")
            await repository.change_index(*forget, feed=listed(new))
    return outcome


async def marked(repository: Repository, base: str | None, suspects: list[bytes]) -> set[bytes]:
    unmerged = (await repository.git.run("ls-files", "-z", "--unmerged")).records()
    paths = {*suspects, *(record.partition(b"\t")[2] for record in unmerged)}
    found = await _count_markers(repository, paths) if paths else {}
    # A file may show markers on purpose, as a manual or a test of a merge tool does.
    commit = await repository.base_commit(base) if found and base else None
    usual = await _count_markers(repository, paths, commit) if commit else {}
    return {path for path, count in found.items() if count > usual.get(path, 0)}


async def _count_markers(
    repository: Repository, paths: set[bytes], commit: str | None = None
) -> dict[bytes, int]:
    where: list[str | bytes] = [commit, "--", *paths] if commit else ["--", *paths]
    output = await repository.git.with_env(GIT_LITERAL_PATHSPECS="1").run(
        *("grep", "-z", "-I", "--count", "--no-color", "-E", _MARKER),
        *where,
        answers=1,
    )
    # Each record reads `[COMMIT:]PATH<nul>COUNT<newline>`, and a path may hold a newline.
    counts, rest = {}, output.data
    while rest:
        path, _, rest = rest.partition(b"\0")
        count, _, rest = rest.partition(b"\n")
        counts[path.removeprefix(f"{commit}:".encode())] = int(count)
    return counts
