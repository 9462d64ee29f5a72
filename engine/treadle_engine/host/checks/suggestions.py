"""Checks that a project's own files point to. All of it blocks."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from treadle_engine.contracts.checks import SuggestedCheck

_FILE_BYTES = 1024 * 1024
# Tasks and scripts that are usually checks, and what to call each.
_TASKS = {
    "test": "tests",
    "tests": "tests",
    "lint": "lint",
    "typecheck": "types",
    "type-check": "types",
    "check": "check",
}
_TASK_FILES = {
    "justfile": "just",
    "Justfile": "just",
    ".justfile": "just",
    "GNUmakefile": "make",
    "Makefile": "make",
    "makefile": "make",
}
_NODE_LOCKS = {
    "pnpm-lock.yaml": "pnpm",
    "yarn.lock": "yarn",
    "bun.lock": "bun",
    "bun.lockb": "bun",
}
_PYTHON_LOCKS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile": "pipenv"}
# A check's name, its command, and the files that are for that tool alone.
_PYTHON_TOOLS = [
    ("tests", "pytest", ["pytest.ini", "conftest.py", "tests/conftest.py"]),
    ("lint", "ruff check .", ["ruff.toml", ".ruff.toml"]),
    ("types", "mypy .", ["mypy.ini", ".mypy.ini"]),
]
_PYTHON_FILES = [
    "pyproject.toml",
    "setup.cfg",
    "tox.ini",
    "requirements-dev.txt",
    "requirements.txt",
]
_BY_FILE = {
    "Cargo.toml": {"tests": "cargo test", "lint": "cargo clippy"},
    "go.mod": {"tests": "go test ./...", "lint": "go vet ./..."},
    "gradlew": {"tests": "./gradlew test"},
    "pom.xml": {"tests": "mvn --batch-mode test"},
    "mix.exs": {"tests": "mix test"},
    "Package.swift": {"tests": "swift test"},
    ".rspec": {"tests": "bundle exec rspec"},
}


def suggest(folder: Path) -> list[SuggestedCheck]:
    """A task that the project has written itself stands for the tools that it would call."""
    found = {check.name: check for check in _tasks(folder)}
    by_task = set(found)
    for check in (*_node(folder), *_python(folder), *_by_file(folder)):
        if check.name not in by_task:
            name = f"{check.name}-{_tool_of(check)}" if check.name in found else check.name
            found.setdefault(name, check.model_copy(update={"name": name}))
    return list(found.values())


def _tool_of(check: SuggestedCheck) -> str:
    return Path(check.command.split()[0]).name


def _tasks(folder: Path) -> Iterator[SuggestedCheck]:
    for source, runner in _TASK_FILES.items():
        text = _read(folder / source)
        for task, name in _TASKS.items():
            if re.search(rf"^@?{task}(?: +\*\w+)? *:(?!:?=)", text, re.MULTILINE):
                yield SuggestedCheck(name=name, command=f"{runner} {task}", source=source)


def _node(folder: Path) -> Iterator[SuggestedCheck]:
    try:
        package = json.loads(_read(folder / "package.json"))
    except (ValueError, RecursionError):
        return
    if not isinstance(package, dict) or not isinstance(scripts := package.get("scripts"), dict):
        return
    manager = str(package.get("packageManager")).partition("@")[0]
    if manager not in ("npm", *_NODE_LOCKS.values()):
        # A package of a monorepo has its lock file further up.
        locks = (_locked_by(each, _NODE_LOCKS) for each in _up_to_repository(folder))
        manager = next(filter(None, locks), "npm")
    for task, name in _TASKS.items():
        if task in scripts and "no test specified" not in str(scripts[task]):
            yield SuggestedCheck(name=name, command=f"{manager} run {task}", source="package.json")


def _python(folder: Path) -> Iterator[SuggestedCheck]:
    manager = _locked_by(folder, _PYTHON_LOCKS)
    texts = {source: _read(folder / source) for source in _PYTHON_FILES}
    for name, command, own_files in _PYTHON_TOOLS:
        tool = command.split()[0]
        sources = [source for source in own_files if (folder / source).exists()]
        sources += [source for source, text in texts.items() if re.search(rf"\b{tool}\b", text)]
        if name == "tests":
            tests = (*folder.glob("test_*.py"), *folder.glob("tests/test_*.py"))
            sources += sorted(str(path.relative_to(folder)) for path in tests)
        if not sources:
            continue
        if manager:
            prefix = f"{manager} run "
        else:
            prefix = ".venv/bin/" if (folder / ".venv/bin" / tool).exists() else ""
        yield SuggestedCheck(name=name, command=prefix + command, source=_printable(sources[0]))


def _by_file(folder: Path) -> Iterator[SuggestedCheck]:
    for source, commands in _BY_FILE.items():
        if (folder / source).exists():
            for name, command in commands.items():
                yield SuggestedCheck(name=name, command=command, source=source)


def _locked_by(folder: Path, locks: dict[str, str]) -> str | None:
    return next((manager for lock, manager in locks.items() if (folder / lock).exists()), None)


def _up_to_repository(folder: Path) -> list[Path]:
    chain = [folder, *folder.parents]
    top = next((index for index, each in enumerate(chain) if (each / ".git").exists()), 0)
    return chain[: top + 1]


def _printable(name: str) -> str:
    return name.encode(errors="replace").decode()


def _read(path: Path) -> str:
    try:
        if path.is_file() and path.stat().st_size <= _FILE_BYTES:
            return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        pass
    return ""
