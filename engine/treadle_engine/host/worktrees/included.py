"""`.worktreeinclude`: the ignored files that a new worktree gets a copy of."""

import asyncio
import hashlib
import json
import os
import re
import shutil
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.host.workspaces.git import Git
from treadle_engine.host.worktrees.folders import is_behind_link

FILE_NAME = ".worktreeinclude"

# git takes each of these without a word, and then matches nothing.
_MISTAKES = {
    r"[\x00-\x08\ufffd]": "it is not UTF-8 text. Save the file as UTF-8",
    r"(^|/)\.\.(/|$)|^~/|^[A-Za-z]:[/\\]": "it leads out of the project. Name a path inside it",
    r"(?<!\\)\\(\w|\.|$)": "it has a stray backslash. Separate folders with /",
    r"(?<!\\)\[[^\]]*$": "its [ is never closed. Close it, or write \\[",
    r"\s#": "a comment needs a line of its own. For a name with # in it, write \\#",
    r"^([\"']).*\1$": "it is in quotation marks. Leave them out",
    r"^/*$": "it names nothing",
}


def read_patterns(folder: Path) -> list[str]:
    path = folder / FILE_NAME
    if not path.is_file():
        return []
    if path.stat().st_size > limits.CONFIG_BYTES:
        message = f"{FILE_NAME} is over the limit of {limits.CONFIG_BYTES // 1024} KiB."
        raise TreadleError(Code.CONFIG_INVALID, message)
    patterns = []
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    for number, line in enumerate(text.split("\n"), start=1):
        pattern = re.sub(r"(?<!\\)\s+$", "", line.lstrip())
        if not pattern or pattern.startswith("#"):
            continue
        for mistake, reason in _MISTAKES.items():
            if re.search(mistake, pattern.removeprefix("!")):
                raise TreadleError(Code.CONFIG_INVALID, f"{FILE_NAME}, line {number}: {reason}.")
        patterns.append(re.sub(r"^(!?)\./", r"\1/", pattern))
    return patterns


async def find_included(user: Git, prefix: str) -> list[str]:
    """From the top of the repository. git's folder is the project's, at `prefix` below the top."""
    patterns = await asyncio.to_thread(read_patterns, user.folder)
    if not patterns:
        return []
    untracked = ("ls-files", "-z", "--others", "--full-name")
    options = [b"--exclude=" + _from_top(pattern, prefix) for pattern in patterns]
    named = (await user.run(*untracked, "--ignored", *options)).records()
    not_ignored = set((await user.run(*untracked, "--exclude-standard")).records())
    # A name with a closing slash is a repository of its own.
    found = [name for name in named if name not in not_ignored and not name.endswith(b"/")]
    if len(found) > limits.SNAPSHOT_FILES:
        message = f"{FILE_NAME} names over {limits.SNAPSHOT_FILES:,} files. Name fewer."
        raise TreadleError(Code.LIMIT, message)
    return [os.fsdecode(name) for name in found]


def _from_top(pattern: str, prefix: str) -> bytes:
    sign, path = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    folder = re.sub(r"[][*?\\]", r"\\\g<0>", prefix)
    is_anchored = "/" in path.removesuffix("/")
    whole = f"{sign}/{folder}{'' if is_anchored else '**/'}{path.removeprefix('/')}"
    return whole.encode(errors="surrogateescape")


def copy_files(top: Path, root: Path, names: list[str], record: Path) -> list[str]:
    """`record` gets the digest of each copy, to tell later whether it was changed."""
    digests = {}
    for name in names:
        source, copy = top / name, root / name
        # The worktree's own commit may have a file, or a link, in that place.
        if os.path.lexists(copy) or is_behind_link(root, name):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink() and not source.resolve().is_relative_to(top):
            copy.symlink_to(source.resolve())
        else:
            shutil.copy2(source, copy, follow_symlinks=False)
        digests[name] = _digest(copy)
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text(json.dumps(digests))
    return list(digests)


def copies_in(root: Path, record: Path) -> dict[str, bool]:
    """The copies that are still there, and whether each was changed."""
    digests: dict[str, str] = json.loads(record.read_text()) if record.exists() else {}
    return {
        name: _digest(root / name) != digest
        for name, digest in digests.items()
        if os.path.lexists(root / name)
    }


def _digest(path: Path) -> str:
    if path.is_symlink():
        return f"link to {path.readlink()}"
    if not path.is_file():
        return "no file"
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
