"""Effective instructions: the host's files and the project's own, against the last run's."""

import hashlib
from pathlib import PurePath

from treadle_engine.contracts.preflight import Instruction

PROJECT_INSTRUCTIONS = "Project instructions"


def effective_instructions(
    files: list[Instruction], project_text: str, last_digests: dict[str, str] | None
) -> list[Instruction]:
    current = [file for file in files if file.read]
    if project_text:
        current.append(_project_instructions(project_text))
    ignored = [file for file in files if not file.read]
    if last_digests is None:
        return current + ignored
    marked = [_with_change(source, last_digests.get(_key(source))) for source in current]
    removed = [_removed(key) for key in last_digests if key not in digests_of(current)]
    return marked + removed + ignored


def digests_of(instructions: list[Instruction]) -> dict[str, str]:
    return {_key(source): source.digest for source in instructions if source.read}


def _key(source: Instruction) -> str:
    return source.path or PROJECT_INSTRUCTIONS


def _project_instructions(text: str) -> Instruction:
    content = text.encode()
    return Instruction(
        name=PROJECT_INSTRUCTIONS,
        path=None,
        read=True,
        size=len(content),
        digest=hashlib.sha256(content).hexdigest(),
        text=text,
    )


def _with_change(source: Instruction, last_digest: str | None) -> Instruction:
    if last_digest == source.digest:
        return source
    return source.model_copy(update={"change": "changed" if last_digest else "new"})


def _removed(key: str) -> Instruction:
    path = None if key == PROJECT_INSTRUCTIONS else key
    return Instruction(
        name=PurePath(key).name, path=path, read=False, size=0, digest="", text="", change="removed"
    )
