"""What the program does before it needs an engine."""

import re
import subprocess
import sys
import types
from importlib import import_module
from pathlib import Path

import pytest
import typer

import treadle_engine
from tests.cli.driver import PROGRAM
from treadle.__main__ import main
from treadle.cli import COMMAND_MODULES

MANUAL = Path(__file__).parents[2] / "docs"


@pytest.fixture
def opened(monkeypatch):
    folders = []
    window = types.SimpleNamespace(run_window=lambda folder: folders.append(folder) or 0)
    monkeypatch.setitem(sys.modules, "treadle.ui.application", window)
    return folders


def test_no_argument_or_a_folder_opens_the_window(opened, tmp_path, monkeypatch):
    (tmp_path / "run").mkdir()
    monkeypatch.chdir(tmp_path)
    for arguments in ([], ["."], ["./run"]):
        monkeypatch.setattr(sys, "argv", ["treadle", *arguments])
        assert main() == 0
    assert opened == [None, tmp_path, tmp_path / "run"]


def test_a_command_wins_over_a_folder_of_its_name(fresh, tmp_path):
    (tmp_path / "status").mkdir()
    assert "No engine is running" in fresh.text("status", cwd=tmp_path)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["thred"], "Did you mean `treadle thread`?"),
        (["/no/such/folder"], "neither a command nor a folder"),
        (["fix the parser " * 40], "neither a command nor a folder"),
        (["thread"], "treadle thread --help"),
        (["thread", "new"], "--project"),
        (["thread", "list", "--limit", "0"], "--limit"),
        (["do", "x", "--authority", "all"], "read-only"),
        (["route", "add", "r", "http://127.0.0.1:9", "--api", "openai"], "openai-chat"),
        (["run", "wait", "r", "--timeout", "nan"], "no length of time"),
        (["do", " "], "empty"),
        (["send", "thread", b"caf\xe9"], "UTF-8"),
        (["agent", "add", "a", "--protocol", "acp", "--env", "KEY", "--", "a"], "NAME=VALUE"),
        (["thread", "set", "thread"], "something to change"),
    ],
)
def test_a_usage_error_is_explained_and_starts_nothing(fresh, arguments, says):
    assert says in fresh.error(*arguments, code=2)["message"]
    assert not fresh.data.exists()


def test_for_people_an_error_goes_to_stderr(fresh):
    result = fresh.run("\x1b[2Jnope", code=2)
    assert result.stdout == ""
    assert result.stderr.startswith("Error: “\\x1b[2Jnope” is neither")


def test_a_current_folder_that_is_gone_is_named(tmp_path):
    for arguments in (["."], ["do", "true"]):
        (tmp_path / "gone").mkdir()
        command = ["sh", "-c", 'rmdir ../gone; exec "$@"', "sh", PROGRAM, *arguments]
        result = subprocess.run(command, cwd=tmp_path / "gone", capture_output=True, text=True)
        assert result.stderr == "Error: The current folder no longer exists.\n"


def test_endless_stdin_is_refused_at_the_limit(fresh):
    with Path("/dev/zero").open("rb") as endless:
        error = fresh.error("do", "-", stdin=endless, code=4)
    assert error["code"] == "limit"
    assert "1 MiB" in error["message"]


def test_stdin_that_is_not_utf8_is_refused(fresh):
    assert "UTF-8" in fresh.error("do", "-", input="café", encoding="latin-1", code=2)["message"]


@pytest.fixture
def commands():
    app = typer.Typer()
    for module in set(COMMAND_MODULES.values()):
        app.add_typer(import_module(f"treadle.cli.commands.{module}").app)
    return typer.main.get_group(app).commands


def test_every_command_that_the_engine_recommends_exists(commands):
    source = "".join(
        path.read_text() for path in Path(treadle_engine.__file__).parent.rglob("*.py")
    )
    recommended = re.findall(r'["`]treadle ([a-z][^"`]*)', source)
    assert len(recommended) > 15
    for line in recommended:
        name, *rest = line.replace("{", " {").split()
        command = commands[name]
        # A subcommand that is filled in at run time cannot be looked up here.
        if hasattr(command, "commands") and rest and not rest[0].startswith("{"):
            command = command.commands[rest[0]]
        options = {option for parameter in command.params for option in parameter.opts}
        assert {word for word in rest if re.match(r"--\w", word)} <= options, line


def test_help_and_the_manual_list_every_command(fresh, commands):
    assert commands.keys() == COMMAND_MODULES.keys()

    listed = fresh.text("--help")
    assert [name for name in commands if f"│ {name} " not in listed] == []
    manual = "".join(page.read_text() for page in MANUAL.glob("*.md")).replace("treadle ", "`")
    spelt = [
        f"`{name} {subcommand}".strip()
        for name, command in commands.items()
        for subcommand in getattr(command, "commands", [""])
    ]
    assert [each for each in spelt if each not in manual] == []


def leaves(commands, path="treadle"):
    for name, command in commands.items():
        if hasattr(command, "commands"):
            yield from leaves(command.commands, f"{path} {name}")
        else:
            yield f"{path} {name}", command


def test_every_parameter_has_help_and_every_list_has_pages(commands):
    for path, command in leaves(commands):
        assert command.help and all(parameter.help for parameter in command.params), path
        options = {option for parameter in command.params for option in parameter.opts}
        assert not path.endswith(" list") or {"--limit", "--cursor"} <= options, path
