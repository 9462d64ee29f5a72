"""The instruction files that an agent will read in a workspace, and those that it will not."""

import hashlib
import os
from pathlib import Path

from treadle_engine.contracts import limits
from treadle_engine.contracts.agents import AgentProfile
from treadle_engine.contracts.preflight import Instruction
from treadle_engine.host.workspaces import names

_KNOWN_FILES = (
    "AGENTS.override.md",
    "AGENTS.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    ".claude/CLAUDE.md",
    "GEMINI.md",
    "QWEN.md",
    "VIBE.md",
    ".cursorrules",
    ".github/copilot-instructions.md",
)


def find_instructions(
    profile: AgentProfile, home: Path, root: Path, workspace: Path
) -> list[Instruction]:
    """`root` is the top of the repository, or else the workspace itself. This blocks."""
    if profile.runs_commands:
        return []
    folders = [folder for folder in reversed(workspace.parents) if folder.is_relative_to(root)]
    folders.append(workspace)

    read = [home / name for name in profile.global_instruction_files]
    shown_as = {path: Path("~", path.relative_to(home)) for path in read}
    for folder in folders:
        for group in profile.instruction_files:
            read += [folder / name for name in group if _is_file(folder / name)][:1]
    known = [*(name for group in profile.instruction_files for name in group), *_KNOWN_FILES]
    present = [folder / name for folder in folders for name in known]

    # By real path: CLAUDE.md is often a link to AGENTS.md, and then neither is ignored.
    found: dict[Path, Instruction] = {}
    for path in filter(_is_file, [*read, *present]):
        if (real := path.resolve()) not in found:
            name = shown_as.get(path) or Path(os.path.relpath(path, workspace))
            found[real] = _describe(path, name, read=path in read)
    return sorted(found.values(), key=lambda instruction: not instruction.read)


def _is_file(path: Path) -> bool:
    # Path.is_file raises in a folder that may not be entered.
    return os.path.isfile(path)  # noqa: PTH113


def _describe(path: Path, name: Path, read: bool) -> Instruction:
    size, text, rest = 0, "", ""
    try:
        status = path.stat()
        size = status.st_size
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            whole = file.read(limits.INSTRUCTION_FILE_BYTES + 1).encode()
        text = whole[: limits.INSTRUCTION_FILE_BYTES].decode(errors="ignore")
        if len(whole) > limits.INSTRUCTION_FILE_BYTES:
            # Stands in for the part that is not read, so that an edit there moves the digest.
            rest = f"{size} {status.st_mtime_ns}"
    except OSError:
        # The agent runs as the same user, and cannot read it either.
        read = False
    return Instruction(
        name=names.to_text(bytes(name)),
        path=names.to_text(bytes(path)),
        read=read,
        size=size,
        digest=hashlib.sha256((text + rest).encode()).hexdigest(),
        text=text,
    )
