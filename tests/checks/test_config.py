"""Reading `.treadle.toml`, adding to it, and suggesting what to add."""

import json
import os

import pytest

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.host.checks.config_file import read_config, write_config
from treadle_engine.host.checks.suggestions import suggest
from treadle_engine.work.checks.config_text import parse, with_checks

SAMPLE = """\
# What must pass.
[checks]
tests = "pytest -k café"  # quick
lint = '''
ruff check
mypy'''

# For each new worktree.
[worktree]
setup = "make deps"
"""


@pytest.mark.parametrize(
    "saved",
    [SAMPLE, "\ufeff" + SAMPLE, SAMPLE.replace("\n", "\r\n"), SAMPLE.rstrip(), f"\n\n{SAMPLE}\n "],
)
def test_a_file_as_editors_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / ".treadle.toml").write_bytes(saved.encode())
    commands = parse(read_config(tmp_path).text)
    assert commands.checks == {"tests": "pytest -k café", "lint": "ruff check\nmypy"}
    assert (commands.setup, commands.problem) == ("make deps", None)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "line", "why"),
    [
        ("[checks]\ntests = pytest\n", 2, "straight quotes"),
        ("[checks]\ntests = “pytest”\n", 2, "straight quotes"),
        ('[checks]\ntests = "pytest\nlint = "ruff"\n', 2, "closing quote"),
        ("[checks]\ntests = 'pytest\n\n\n[worktree]\n", 2, "closing quote"),
        ("[checks]\ntests = 'pytest\nlint = 'ruff'\n", 2, "closing quote"),
        ('[checks]\ntests = """\npytest\n\n', 2, "closing quote"),
        ('[checks]\na = "x"\n\na = "y"\n', 4, "twice"),
        ('[checks]\n# b = 1\na = """\nb = 1"""\nb = 1\n', 5, "command in quotes"),
        ('[checks]\na = "x"\nb = [\n"y",\n]\n', 3, "command in quotes"),
        ('[checks]\na = "x"\n\n[checks.b]\ncommand = "y"\n', 4, "command in quotes"),
        ('[worktree]\n[checks]\nunit.fast = "x"\n', 3, "command in quotes"),
        ('[checks]\na = "pytest\xa0-q"\n', 2, "no-break space"),
        ('[checks]\na =\xa0"pytest"\n', 2, "no-break space"),
        ("```toml\n[checks]\n", 1, "expected a [heading]"),
        ('[checks]\na = " "\n', 2, "empty"),
        ('[checks]\n"a\\nb" = "x"\n', 2, "plain text"),
        ('[worktree]\nsetup = "x"\n\n# Mine.\n[check]\na = "x"\n', 5, "Did you mean [checks]?"),
        ('# Mine.\ntests = "x"\n', 2, "“tests” is not known"),
        ('\n[[checks]]\nname = "x"\n', 2, "must be a table"),
        ('[checks]\nsetup = "x"\n[worktree]\nsetpu = "x"\n', 4, "Did you mean setup?"),
        ("\nworktree = { setup = 1 }\n", 2, "command in quotes"),
        ("[limits]\ncheck_seconds = true\n", 2, "whole number"),
        ("[checks]\n" + "".join(f'c{n} = "x"\n' for n in range(40)), 34, "at most 32"),
    ],
)
def test_a_mistake_names_its_line(text, line, why, ending):
    commands = parse(text.replace("\n", ending))
    assert commands.problem.startswith(f".treadle.toml, line {line}: ")
    assert why in commands.problem
    assert (commands.checks, commands.setup) == ({}, None)


def test_what_cannot_be_read_is_refused_at_once(tmp_path):
    path = tmp_path / ".treadle.toml"
    path.write_bytes(SAMPLE.encode("cp1252"))
    assert "line 3: this is not UTF-8" in read_config(tmp_path).problem
    path.write_bytes(b"#" * (limits.CONFIG_BYTES + 1))
    assert "over the limit" in read_config(tmp_path).problem
    path.unlink()
    os.mkfifo(path)
    assert "not a plain file" in read_config(tmp_path).problem
    assert "too deep" in parse("a = " + "[" * 5000).problem
    assert parse("a = " + "[" * 150 + "]" * 150).problem


def test_adding_a_check_keeps_all_that_the_user_wrote(tmp_path):
    odd = {"a b": 'echo "it\'s" \\ \n[worktree]'}
    for text in (SAMPLE, SAMPLE.replace("\n", "\r\n"), "# Mine", 'checks.a = "x"', "checks = {}"):
        changed = with_checks(text, odd)
        assert parse(changed) == parse(text)._replace(checks=parse(text).checks | odd)
    lines = with_checks(SAMPLE.replace("\n", "\r\n"), {"types": "mypy"}).split("\r\n")
    assert lines.pop(6) == 'types = "mypy"'
    assert lines == SAMPLE.split("\n")
    with pytest.raises(TreadleError, match="already"):
        with_checks(SAMPLE, {"tests": "true"})
    with pytest.raises(TreadleError, match="empty"):
        with_checks(SAMPLE, {"new": ""})

    (shared := tmp_path / "shared.toml").write_text(SAMPLE)
    shared.chmod(0o640)
    (tmp_path / ".treadle.toml").symlink_to(shared)
    with pytest.raises(TreadleError, match="just changed"):
        write_config(tmp_path, "new", replacing="what it was")
    write_config(tmp_path, "new", replacing=SAMPLE)
    assert (shared.read_text(), shared.stat().st_mode & 0o777) == ("new", 0o640)


def package(**fields):
    return json.dumps({"scripts": {"test": "vitest", "build": "vite"}} | fields)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"package.json": "[", "Makefile": "test := 1\n"}, {}),
        ({"package.json": package(scripts={"test": "echo no test specified; exit 1"})}, {}),
        ({"package.json": "\ufeff" + package()}, {"tests": "npm run test"}),
        ({"package.json": package(), "pnpm-lock.yaml": ""}, {"tests": "pnpm run test"}),
        ({"package.json": package(packageManager="yarn@4")}, {"tests": "yarn run test"}),
        ({"package.json": package(), "../bun.lock": "", "../.git": ""}, {"tests": "bun run test"}),
        ({"tests/test_a.py": "", ".venv/bin/pytest": ""}, {"tests": ".venv/bin/pytest"}),
        (
            {"pyproject.toml": "[tool.ruff]\n[tool.mypy]", "uv.lock": ""},
            {"lint": "uv run ruff check .", "types": "uv run mypy ."},
        ),
        (
            {"Makefile": "test: build\n", "go.mod": ""},
            {"tests": "make test", "lint": "go vet ./..."},
        ),
        (
            {"justfile": "lint *args:\n", "package.json": package(), "Cargo.toml": ""},
            {"lint": "just lint", "tests": "npm run test", "tests-cargo": "cargo test"},
        ),
    ],
)
def test_suggestions_follow_the_projects_files(tmp_path, files, expected):
    folder = tmp_path / "project"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    assert {check.name: check.command for check in suggest(folder)} == expected
