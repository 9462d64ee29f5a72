"""Move a branch, and the checkout that has it, without losing a byte of the user's."""

import asyncio
import os
from pathlib import Path

from treadle_engine.contracts.host_landing import Move, Moved
from treadle_engine.host.landing import mending
from treadle_engine.host.landing.repository import Repository
from treadle_engine.host.workspaces import names
from treadle_engine.host.workspaces.git import GitError


async def look_ahead(repository: Repository, move: Move) -> Moved:
    if await repository.commit_of(f"refs/heads/{move.branch}") != move.old:
        return Moved(state="overtaken")
    if await _is_being_rebased(repository, move.branch):
        reason = f"{move.branch} is being rebased. Finish or abort that first."
        return Moved(state="failed", reason=reason)
    if (checkout := await _checkout_of(repository, move.branch)) is None:
        return Moved(state="ready")
    folder = str(checkout.root)
    if await checkout.commit_of("MERGE_HEAD"):
        reason = f"A merge is under way in {folder}. Finish or abort that first."
        return Moved(state="failed", reason=reason)
    if why_locked := await _why_locked(checkout):
        return Moved(state="failed", reason=why_locked)
    paths = sorted(map(names.to_text, await _in_the_way(checkout, move)))
    return Moved(state="in_the_way" if paths else "ready", checkout=folder, paths=paths)


async def make(repository: Repository, move: Move) -> Moved:
    if (ahead := await look_ahead(repository, move)).state != "ready":
        return ahead
    if (checkout := await _checkout_of(repository, move.branch)) is None:
        return await _swap(repository, move)
    locks = await checkout.checkout_locks()
    if await checkout.contains(move.new, move.old):
        outcome = await checkout.as_user(
            *("merge", "--ff-only", "--no-autostash", "--no-overwrite-ignore"),
            *("--no-squash", "--commit", "--no-verify-signatures", "--quiet", move.new),
            locks=locks,
        )
    else:
        outcome = await checkout.as_user(
            "checkout", "--quiet", "--no-overwrite-ignore", "-B", move.branch, move.new, locks=locks
        )
    if await _has_arrived(repository, move):
        moved = Moved(state="moved", checkout=ahead.checkout)
    elif await repository.commit_of(f"refs/heads/{move.branch}") != move.old:
        moved = Moved(state="overtaken")
    elif (await mending.survey(checkout, move)).has_begun:
        moved = Moved(state="half_done", checkout=ahead.checkout, reason="Git failed on the way.")
    elif (moved := await look_ahead(repository, move)).state == "ready":
        moved = Moved(state="failed", reason=f"Git would not move {move.branch}.")
    return moved.model_copy(update={"output": outcome.output})


async def mend(repository: Repository, move: Move, *, keep_copies: bool) -> Moved:
    checkout = await _checkout_of(repository, move.branch)
    if await _has_arrived(repository, move):
        return Moved(state="moved")
    if await repository.commit_of(f"refs/heads/{move.branch}") != move.old:
        return Moved(state="overtaken")
    if checkout is None:
        return Moved(state="ready")
    folder = str(checkout.root)
    if reason := await _why_locked(checkout):
        return Moved(state="half_done", checkout=folder, reason=reason)
    found = await mending.survey(checkout, move)
    if not found.has_begun and not keep_copies:
        return Moved(state="ready")
    if found.foreign and not keep_copies:
        paths = sorted(map(names.to_text, found.foreign))
        return Moved(state="half_done", checkout=folder, paths=paths)
    try:
        copies = await mending.finish_files(checkout, found)
        swapped = await _swap(checkout, move)
    except (GitError, OSError) as error:
        return Moved(state="half_done", checkout=folder, reason=str(error))
    return swapped.model_copy(update={"checkout": folder, "paths": copies})


async def _swap(repository: Repository, move: Move) -> Moved:
    ref = f"refs/heads/{move.branch}"
    update = ("update-ref", "-m", "treadle: land", ref, move.new, move.old)
    outcome = await repository.as_user(*update, locks=[ref, "HEAD"])
    if outcome.ok:
        return Moved(state="moved", output=outcome.output)
    if await repository.commit_of(ref) != move.old:
        return Moved(state="overtaken")
    return Moved(state="failed", reason=f"Git would not move {move.branch}.", output=outcome.output)


async def _why_locked(checkout: Repository) -> str | None:
    await checkout.parts.locks.clear_leftovers()
    if await asyncio.to_thread((lock := await checkout.git_path("index.lock")).exists):
        return f"Another git program is at work in {checkout.root}. If none is, delete {lock}."
    return None


async def _has_arrived(repository: Repository, move: Move) -> bool:
    return await repository.contains(f"refs/heads/{move.branch}", move.new)


async def _checkout_of(repository: Repository, branch: str) -> Repository | None:
    if await repository.branch() == branch:
        return repository
    listing = await repository.git.run("worktree", "list", "--porcelain", "-z")
    for entry in listing.data.split(b"\0\0"):
        first, *facts = entry.split(b"\0")
        folder = os.fsdecode(first.removeprefix(b"worktree "))
        if os.fsencode(f"branch refs/heads/{branch}") in facts and await asyncio.to_thread(
            os.path.isdir, folder
        ):
            return await Repository.find(repository.parts, folder)
    return None


async def _is_being_rebased(repository: Repository, branch: str) -> bool:
    """Its checkout is detached meanwhile, and the rebase would fail at its end."""
    common = (await repository.git_path("packed-refs")).parent

    def look() -> bool:
        files = [*common.glob("rebase-*/head-name"), *common.glob("worktrees/*/rebase-*/head-name")]
        return any(file.read_bytes() == os.fsencode(f"refs/heads/{branch}\n") for file in files)

    return await asyncio.to_thread(look)


async def _in_the_way(checkout: Repository, move: Move) -> set[bytes]:
    entries = await mending.read_entries(checkout, move)
    edited = entries.keys() & (await checkout.status()).keys()
    edited |= await _edited_unseen(checkout, set(entries))
    return edited | await asyncio.to_thread(_untracked_in_the_way, checkout.root, entries)


async def _edited_unseen(checkout: Repository, paths: set[bytes]) -> set[bytes]:
    """A file that git was told not to look at is in no status. It has a small letter or an S."""
    edited = set()
    for record in (await checkout.git.run("ls-files", "-z", "-v", "--stage")).records():
        facts, _, path = record.partition(b"\t")
        flag, _, blob, _ = facts.split()
        is_hidden = path in paths and (flag.islower() or flag == b"S")
        is_there = is_hidden and mending.is_file(bytes(checkout.root) + b"/" + path)
        if is_there and await checkout.git.ask("hash-object", "--", os.fsdecode(path)) != blob:
            edited.add(path)
    return edited


def _untracked_in_the_way(root: Path, entries: dict[bytes, mending.Entry]) -> set[bytes]:
    """Ignored files too: at the place of a new file, above it or below it."""
    top, found = bytes(root) + b"/", set()
    for path, entry in entries.items():
        if entry.in_old:
            continue
        files = [each for each in (path, *names.parents(path)) if mending.is_file(top + each)]
        for folder, _, below in () if files else os.walk(top + path):
            files += [os.path.join(folder, name).removeprefix(top) for name in below]  # noqa: PTH118
        found |= {file for file in files if file not in entries or not entries[file].in_old}
    return found
