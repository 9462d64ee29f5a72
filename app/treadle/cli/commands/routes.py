"""`treadle route`. No option takes a key, since other users can read a command's arguments."""

import os
from enum import StrEnum
from getpass import getpass
from typing import Annotated

import typer

from treadle.cli import inputs, views
from treadle.cli.engine import call
from treadle.cli.reply import Exit, Reply, done
from treadle.cli.terminal import Text, bold, green, out, red
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Point agents at another endpoint, such as a gateway or a local server.")
app.add_typer(group, name="route")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The route's name.")]


class Api(StrEnum):
    OPENAI_RESPONSES = "openai-responses"
    OPENAI_CHAT = "openai-chat"
    ANTHROPIC = "anthropic"
    GEMINI = "gemini"


@group.command()
def add(
    name: Name,
    url: Annotated[str, typer.Argument(metavar="URL", help="Its base URL, with or without /v1.")],
    api: Annotated[list[Api], typer.Option(help="An API that it speaks. Repeatable.")],
    model: Annotated[
        list[str] | None, typer.Option(help="A model of it. Repeatable; the first is the default.")
    ] = None,
    key_variable: Annotated[
        str | None,
        typer.Option(metavar="VARIABLE", help="The login shell's variable that holds the key."),
    ] = None,
    no_key: Annotated[
        bool, typer.Option("--no-key", help="It has no key. --replace takes one away.")
    ] = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Change the route. With no new key it keeps its own.")
    ] = False,
) -> Reply:
    """Add a route. Its key is read from a hidden prompt or stdin, and goes to the keyring."""
    secret = None
    if not (no_key or key_variable):
        secret = _read_key(f"Key for {name} (Enter {'to keep it' if replace else 'for none'}): ")
    route = call(
        "route.add",
        name=name,
        url=url,
        apis=api,
        models=model,
        secret=secret or None,
        key_variable=key_variable,
        no_key=no_key,
        replace=replace,
    )
    return Reply(route, _show_route)


@group.command("list")
def list_routes(limit: inputs.Limit = None, cursor: inputs.Cursor = None) -> Reply:
    """List routes, with the agents that can use each."""
    empty = "No routes. Each agent uses its own sign-in."
    view = views.listing(["Route", "URL", "APIs", "Key", "Agents"], _row, empty)
    return Reply(call("route.list", limit=limit, cursor=cursor), view)


@group.command()
def key(name: Name) -> Reply:
    """Put a route's key into the keyring, from a hidden prompt or stdin."""
    secret = _read_key(f"Key for {name}: ")
    if not secret:
        raise TreadleError(Code.INVALID, "The key is empty, so nothing was changed.")
    route = call("route.set_key", route=name, secret=secret)
    return done(route, f"The key of {name} is in the keyring.")


@group.command()
def check(name: Name) -> Reply:
    """Ask a route's endpoint for its models. Exits with 1 unless it works."""
    result = call("route.check", route=name)
    return Reply(result, _show_check, Exit.DONE if result["works"] else Exit.FAILED)


@group.command()
def remove(name: Name) -> Reply:
    """Forget a route and its key. Threads that use it are blocked until they get another."""
    return done(call("route.remove", route=name), f"Removed {name}.")


def _read_key(prompt: str) -> str:
    try:
        typed = (getpass(prompt) if os.isatty(0) else inputs.read_text("-")).strip()
    except EOFError:
        raise KeyboardInterrupt from None
    if not typed.isprintable():
        raise TreadleError(Code.INVALID, "A key is one line of plain text. Give only the key.")
    return typed


def _key_source(route: Json) -> str:
    return f"${route['key_variable']}" if route["key_variable"] else str(route["key_source"])


def _row(route: Json) -> list[Text]:
    apis, agents = ", ".join(route["apis"]), ", ".join(route["agents"])
    return [route["name"], route["url"], apis, _key_source(route), agents or "none"]


def _show_route(route: Json) -> None:
    out.fields(
        [
            ("Route", bold(route["name"])),
            ("URL", route["url"]),
            ("APIs", ", ".join(route["apis"])),
            ("Key", _key_source(route)),
            ("Models", ", ".join(route["models"]) or "any"),
            ("Agents", ", ".join(route["agents"]) or "none"),
        ]
    )
    views.show_command(out, "To test it", f"treadle route check {route['name']}")


def _show_check(result: Json) -> None:
    out.line((green if result["works"] else red)(result["message"]))
    out.columns([[model] for model in result["models"]], indent="  ")
