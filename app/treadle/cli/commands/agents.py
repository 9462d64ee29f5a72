"""`treadle agent`."""

import os
import shlex
from typing import Annotated, Literal

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.reply import Exit, Reply, done
from treadle.cli.terminal import Text, bold, dim, err, out
from treadle_engine.client.blocking import Json

app = typer.Typer()
group = typer.Typer(help="Install, add, enable and inspect agents.")
app.add_typer(group, name="agent")

Name = Annotated[str, typer.Argument(metavar="NAME", help="The agent's name.")]

_PROTOCOLS = {"acp": "ACP", "codex": "Codex app-server"}
_ENFORCEMENTS = {"sandbox": " (sandbox)", "asking": " (by asking)", "none": ""}


@group.command()
def add(
    name: Name,
    command: Annotated[
        list[str],
        typer.Argument(metavar="COMMAND", help="After --, the program and its arguments."),
    ],
    protocol: Annotated[Literal["acp", "codex"], typer.Option(help="What the program speaks.")],
    env: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="A variable to set. Repeatable.")
    ] = None,
    host: inputs.Host = None,
) -> Reply:
    """Add a command as an agent, then probe and enable it."""
    program, *arguments = command
    # A bare name is for the engine to find on the login shell's PATH.
    if os.sep in program:
        program = inputs.path_on(host, program)
    variables = inputs.pairs("--env", env)
    agent = call(
        "agent.add",
        name=name,
        protocol=protocol,
        command=[program, *arguments],
        env=variables,
        host=host,
    )
    return Reply(agent, _show_agent)


@group.command("list")
def list_agents(
    host: inputs.Host = None, limit: inputs.Limit = None, cursor: inputs.Cursor = None
) -> Reply:
    """List agents. This starts none of them."""
    view = views.listing(["Agent", "Title", "State", "Version", "Program"], _row, "No agents.")
    return Reply(call("agent.list", host=host, limit=limit, cursor=cursor), view)


@group.command()
def show(name: Name, host: inputs.Host = None) -> Reply:
    """Show an agent, with its models and options."""
    return Reply(call("agent.show", agent=name, host=host), _show_agent)


@group.command()
def enable(name: Name, host: inputs.Host = None) -> Reply:
    """Probe an agent and let it take work."""
    return Reply(call("agent.enable", agent=name, host=host), _show_agent)


@group.command()
def install(name: Name, host: inputs.Host = None) -> Reply:
    """Install an agent's pinned package into the data folder, and enable it. Ctrl+C cancels."""
    from treadle.cli import installing

    return Reply(installing.install(name, host), _show_agent)


@group.command()
def sign_in(context: typer.Context, name: Name, host: inputs.Host = None) -> Reply:
    """Run the agent's own sign-in in this terminal, then revalidate the agent."""
    from treadle.cli.passthrough import LEAVE_KEY, own_size, pass_through

    before = call("agent.show", agent=name, host=host)
    terminal = call("agent.sign_in", agent=name, host=host, size=own_size())
    err.line(dim(f"{terminal['title']}. Leave its program when you are done, or press {LEAVE_KEY}"))
    exit_code = pass_through(terminal["id"], err if context.obj.json else out)
    agent = call("agent.revalidate", agent=name, host=host)
    # Some programs can only be left in a way that counts as failure, also after a sign-in.
    came_in = before["state"] == "signed_out"
    worked = agent["state"] != "signed_out" and (came_in or exit_code == 0)
    return Reply(agent, _show_agent, Exit.DONE if worked else Exit.FAILED)


@group.command()
def disable(name: Name, host: inputs.Host = None) -> Reply:
    """Admit no more work for an agent."""
    return done(call("agent.disable", agent=name, host=host), f"Disabled {name}.")


@group.command()
def revalidate(name: Name, host: inputs.Host = None) -> Reply:
    """Probe an agent again, and accept what it can do now."""
    return Reply(call("agent.revalidate", agent=name, host=host), _show_agent)


@group.command()
def remove(name: Name, host: inputs.Host = None) -> Reply:
    """Forget an agent. Its threads stay."""
    return done(call("agent.remove", agent=name, host=host), f"Removed {name}. Its threads stay.")


def _row(agent: Json) -> list[Text]:
    program = "built in" if agent["origin"] == "built_in" else agent["path"] or ""
    state = words.state(agent["state"])
    return [agent["name"], agent["title"], state, agent["version"] or "", program]


def _show_agent(agent: Json) -> None:
    authorities = [name + _ENFORCEMENTS[held] for name, held in agent["authorities"].items()]
    package = agent["package"]
    out.fields(
        [
            ("Agent", bold(agent["name"])),
            ("Title", agent["title"]),
            ("Host", None if agent["host"] == "local" else agent["host"]),
            ("State", words.state(agent["state"])),
            ("Version", agent["version"]),
            ("Protocol", _PROTOCOLS[agent["protocol"]]),
            ("Command", shlex.join(agent["command"])),
            ("Package", package and "{name} {version} ({registry})".format_map(package)),
            ("Variables", ", ".join(agent["env_names"])),
            ("Authorities", ", ".join(authorities)),
            ("Abilities", ", ".join(agent["abilities"])),
            ("Route APIs", ", ".join(agent["route_apis"])),
            ("Models", _ids(agent["models"])),
            ("Default model", agent["default_model"]),
            *((f"Option {option['id']}", _ids(option["choices"])) for option in agent["options"]),
        ]
    )
    _show_next_step(agent)


def _show_next_step(agent: Json) -> None:
    name = agent["name"] + ("" if agent["host"] == "local" else f" --host {agent['host']}")
    if agent["state"] == "missing" and agent["package"] and agent["origin"] == "catalogue":
        views.show_command(out, "To install it", f"treadle agent install {name}")
    elif agent["state"] == "disabled":
        views.show_command(out, "To enable it", f"treadle agent enable {name}")
    elif agent["state"] == "signed_out" and agent["can_sign_in"]:
        views.show_command(out, "To sign in", f"treadle agent sign-in {name}")


def _ids(choices: list[Json]) -> str:
    return ", ".join(choice["id"] for choice in choices)
