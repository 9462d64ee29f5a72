"""Runs one command, and turns whatever comes of it into output and an exit code."""

import io
import os
import sys
from contextlib import suppress
from difflib import get_close_matches
from importlib import import_module

import typer

from treadle.cli import COMMAND_MODULES
from treadle.cli.inputs import absolute, require_utf8
from treadle.cli.plain_values import skip_needless_checks
from treadle.cli.reply import Exit, Options, Reply, print_json, refusal
from treadle.cli.terminal import out
from treadle_engine.contracts.errors import Code, TreadleError

_HELP = """Steer several coding agents at once.

`treadle` opens the window, and `treadle FOLDER` opens it with that folder as a project.

Add --json to any command for one JSON object on stdout. An id may be shortened to a unique \
prefix, and a project given by its name. TREADLE_HOME selects the data folder."""


def run_command(arguments: list[str]) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    arguments, options = _take_json_flag(arguments)
    try:
        reply = _outcome(arguments, options)
        if reply.data is not None:
            _print(reply, options)
        return reply.exit_code
    except KeyboardInterrupt:
        return Exit.INTERRUPTED
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            with suppress(OSError):
                _print(refusal(_system_error(error)), Options(json=False))
        return Exit.FAILED


def _take_json_flag(arguments: list[str]) -> tuple[list[str], Options]:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    kept = [word for word in arguments[:end] if word != "--json"]
    return kept + arguments[end:], Options(json=len(kept) < end)


def _outcome(arguments: list[str], options: Options) -> Reply:
    try:
        return _invoke(arguments, options)
    except typer.Exit as done:
        return Reply(None, exit_code=done.exit_code)
    except typer.TyperException as error:
        return refusal(_usage_error(error))
    except TreadleError as error:
        return refusal(error)
    except KeyboardInterrupt:
        out.end_line()
        return refusal(TreadleError(Code.INTERRUPTED, "Interrupted."))
    except BrokenPipeError:
        raise
    except OSError as error:
        return refusal(_system_error(error))
    except Exception as error:
        return refusal(TreadleError(Code.INTERNAL, f"This is a fault in Treadle: {error!r}"))


def _invoke(arguments: list[str], options: Options) -> Reply:
    for word in arguments:
        require_utf8(word, "An argument")
    command = typer.main.get_group(_app_for(arguments[0] if arguments else "-"))
    skip_needless_checks()
    with command.make_context("treadle", arguments, obj=options) as context:
        reply: Reply = command.invoke(context)
        return reply


def _app_for(word: str) -> typer.Typer:
    if word in COMMAND_MODULES:
        modules = [COMMAND_MODULES[word]]
    elif word.startswith("-"):
        modules = list(dict.fromkeys(COMMAND_MODULES.values()))
    else:
        raise _unknown_word(word)
    app = typer.Typer(
        help=_HELP, add_completion=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback()(_global_options)
    for module in modules:
        app.add_typer(import_module(f"treadle.cli.commands.{module}").app)
    return app


def _print_version(wanted: bool, context: typer.Context) -> None:
    if wanted:
        from importlib.metadata import version

        number = version("treadle")
        _print(Reply({"version": number}, lambda _: out.line(f"treadle {number}")), context.obj)
        raise typer.Exit


def _global_options(
    version: bool = typer.Option(
        False, "--version", callback=_print_version, is_eager=True, help="Show the version."
    ),
) -> None:
    pass


def _print(reply: Reply, options: Options) -> None:
    assert reply.data is not None
    if options.json:
        print_json(reply.data)
    else:
        reply.show(reply.data)


def _unknown_word(word: str) -> TreadleError:
    if word and os.path.isdir(absolute(word)):  # noqa: PTH112
        return TreadleError(Code.INVALID, "`treadle FOLDER` opens the window and takes no more.")
    similar = get_close_matches(word[:80], COMMAND_MODULES, n=1)
    advice = f"Did you mean `treadle {similar[0]}`?" if similar else "See `treadle --help`."
    return TreadleError(Code.INVALID, f"“{word[:200]}” is neither a command nor a folder. {advice}")


def _usage_error(error: typer.TyperException) -> TreadleError:
    context = getattr(error, "ctx", None)
    command = context.command_path if context else "treadle"
    sentence = error.format_message().replace("Value error, ", "")
    if not sentence.endswith((".", "?")):
        sentence += "."
    return TreadleError(Code.INVALID, f"{sentence} See `{command} --help`.")


def _system_error(error: OSError) -> TreadleError:
    subject = f"{error.filename}: " if error.filename else ""
    return TreadleError(Code.INTERNAL, f"{subject}{error.strerror or error}.")
