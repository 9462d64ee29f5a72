"""`treadle race`."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.attaching import attached, paths_of
from treadle.cli.engine import call
from treadle.cli.reply import Reply
from treadle.cli.terminal import Text, bold, dim, green, out, red, yellow
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Send one outcome to several agents, and keep the best.")
app.add_typer(group, name="race")

_Race = Annotated[str, typer.Argument(metavar="RACE", help="A race's id.")]


@group.command()
def start(
    text: inputs.Message,
    project: inputs.OfProject,
    agents: Annotated[
        list[str],
        typer.Option("--agent", metavar="AGENT[:MODEL]", help="An entrant. Give two to four."),
    ],
    authority: inputs.Authority = None,
    route: inputs.Route = None,
    base: Annotated[str | None, typer.Option(help="The branch that all start from.")] = None,
    host: inputs.Host = None,
    attach: inputs.Attach = None,
    allow_secret: inputs.AllowSecret = False,
) -> Reply:
    """Start a race, with each entrant in a new worktree. If one is blocked, none starts."""
    if not 2 <= len(agents) <= 4:
        raise TreadleError(Code.INVALID, "A race has two to four entrants. Give --agent for each.")
    paths = paths_of(attach)
    message = inputs.read_message(text, may_be_empty=bool(paths))
    # A model's name may hold colons too, as in llama3:8b.
    pairs = [word.partition(":") for word in agents]
    entrants = [
        {"agent": agent, "model": model or None, "route": route} for agent, _, model in pairs
    ]
    with _attached_to_nothing(project, pairs[0][0], paths) as attachments:
        race = call(
            "race.start",
            project=project,
            text=message,
            entrants=entrants,
            authority=authority,
            base=base,
            host=host,
            attachments=attachments,
            allow_secret=allow_secret,
        )
    return Reply(race, _show_started)


@group.command()
def show(race: _Race) -> Reply:
    """Compare the entrants: changes, checks, time and cost."""
    return Reply(call("race.show", race=race), _show_race)


@group.command()
def finish(
    race: _Race,
    winner: Annotated[str, typer.Argument(metavar="THREAD", help="The thread to keep.")],
) -> Reply:
    """Keep one entrant's thread, and archive the others. It lands nothing."""
    return Reply(call("race.finish", race=race, winner=winner), _show_race)


@contextmanager
def _attached_to_nothing(project: str, agent: str, paths: list[str]) -> Iterator[list[str]]:
    """An attachment needs a thread, and the race's own do not exist yet."""
    if not paths:
        yield []
        return
    holder = call("thread.new", project=project, agent=agent, title="Starting a race")["id"]
    try:
        with attached(holder, paths) as attachments:
            yield attachments
    finally:
        call("thread.delete", thread=holder)


def _show_started(race: Json) -> None:
    short = words.short(race["id"])
    out.line("Started race ", bold(short), ".")
    threads = [entry["thread"] for entry in race["entries"]]
    out.columns([(words.short(thread["id"]), thread["title"]) for thread in threads], indent="  ")
    views.show_command(out, "To compare them", f"treadle race show {short}")


def _show_race(race: Json) -> None:
    out.line(bold(words.gist(race["text"])))
    headings = ["Thread", "Agent", "Run", "Changes", "Checks", "Time", "Cost", ""]
    out.table(headings, [_row(entry, race["winner"]) for entry in race["entries"]])
    winner = next(
        (each for each in race["entries"] if each["thread"]["id"] == race["winner"]), None
    )
    if winner is None:
        command = f"treadle race finish {words.short(race['id'])} THREAD"
        views.show_command(out, "To keep one and archive the rest", command)
    elif not winner["landed"]:
        views.show_command(out, "To land it", f"treadle land {words.short(race['winner'])}")


def _row(entry: Json, winner: str | None) -> list[Text]:
    thread, run = entry["thread"], entry["run"]
    facts = {
        "kept": thread["id"] == winner,
        "landed": entry["landed"],
        "archived": thread["archived"],
    }
    usage = dict(views.usage_fields(thread["usage"]))
    return [
        words.short(thread["id"]),
        " ".join(filter(None, [entry["agent"], thread["model"]])),
        words.run_state(run),
        words.lines_changed(thread["added"], thread["removed"]) or dim("none"),
        _verdict(run["checks"]),
        words.duration(entry["seconds"]),
        usage.get("Cost") or usage.get("Tokens") or dim("unknown"),
        ", ".join(word for word, holds in facts.items() if holds),
    ]


def _verdict(checks: list[Json]) -> Text:
    statuses = [check["status"] for check in checks]
    if not checks:
        return dim("none")
    if {"queued", "running"} & set(statuses):
        return "running"
    if any(check["unverified"] for check in checks):
        return yellow("unverified")
    if any(check["stale"] for check in checks):
        return yellow("stale")
    if "failed" in statuses:
        return red(f"{statuses.count('failed')} of {len(checks)} failed")
    style = yellow if "skipped" in statuses else green
    return style(f"{statuses.count('passed')} of {len(checks)} passed")
