"""`treadle thread`."""

from functools import cache
from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.commands import (
    clients,
    landing,
    lifecycle,
    lineage,
    mail,
    reading,
    review,
    worktrees,
)
from treadle.cli.engine import all_items, call, project_names
from treadle.cli.keyboard import agrees, can_ask
from treadle.cli.reply import Reply, done
from treadle.cli.terminal import Text, bold, err, out, yellow
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Create, read and steer threads.")
group.add_typer(reading.thread_group)
group.add_typer(mail.thread_group)
group.add_typer(lineage.thread_group)
group.add_typer(clients.thread_group)
group.add_typer(review.thread_group)
group.add_typer(landing.thread_group)
group.add_typer(lifecycle.thread_group)
app.add_typer(group, name="thread")


@group.command()
def new(
    project: inputs.OfProject,
    agent: inputs.Agent = None,
    title: inputs.Title = None,
    authority: inputs.Authority = None,
    model: inputs.Model = None,
    route: inputs.Route = None,
    parent: Annotated[str | None, typer.Option(help="The thread to list it under.")] = None,
    owner: lineage.Owner = None,
    manager: Annotated[
        bool, typer.Option("--manager", help="Let it propose child threads, and coordinate them.")
    ] = False,
    host: inputs.Host = None,
    worktree: worktrees.Worktree = False,
    base: worktrees.Base = None,
    share: worktrees.Share = None,
) -> Reply:
    """Create a thread."""
    thread = call(
        "thread.new",
        project=project,
        agent=agent,
        title=title,
        authority=authority,
        model=model,
        route=route,
        parent=parent,
        owner=owner,
        manager=manager,
        host=host,
        **worktrees.choice(worktree, base, share),
    )
    return Reply(thread, _show_thread)


@group.command()
def workspace(
    thread: inputs.Thread,
    own_folder: Annotated[
        bool, typer.Option("--own-folder", help="Work in the project's own folder.")
    ] = False,
    worktree: worktrees.Worktree = False,
    base: worktrees.Base = None,
    share: worktrees.Share = None,
    host: inputs.Host = None,
    skip_setup: worktrees.SkipSetup = False,
) -> Reply:
    """Choose where a thread works, before its first run. --worktree also remakes a lost one."""
    choice = worktrees.choice(worktree or skip_setup, base, share)
    if own_folder + choice["worktree"] + bool(share) != 1:
        raise typer.BadParameter("Give one of --own-folder, --worktree and --share.")
    moved = call("thread.set_workspace", thread=thread, host=host, skip_setup=skip_setup, **choice)
    return Reply(moved, _show_thread)


@group.command("list")
def list_threads(
    context: typer.Context,
    project: inputs.OnlyProject = None,
    archived: Annotated[bool, typer.Option("--archived", help="Archived threads.")] = False,
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """List threads, newest first."""
    page = call("thread.list", project=project, archived=archived, limit=limit, cursor=cursor)
    names = {} if context.obj.json else project_names()

    def row(thread: Json) -> list[Text]:
        return [
            words.short(thread["id"]),
            words.state(thread["status"]),
            names.get(thread["project"], ""),
            _agent_and_host(thread),
            words.ago(thread["updated_at"]),
            _title(thread),
        ]

    headings = ["Thread", "Status", "Project", "Agent", "Updated", "Title"]
    empty = "No archived threads." if archived else "No threads. `treadle do TEXT` starts one."
    return Reply(page, views.listing(headings, row, empty, cut=True))


@group.command()
def show(thread: inputs.Thread) -> Reply:
    """Show a thread."""
    return Reply(call("thread.show", thread=thread), _show_thread)


@group.command("set")
def change(
    thread: inputs.Thread,
    title: inputs.Title = None,
    agent: inputs.Agent = None,
    model: inputs.Model = None,
    route: inputs.Route = None,
    authority: inputs.Authority = None,
    option: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="An option of the agent's own. Repeatable."),
    ] = None,
    pin: Annotated[
        bool | None, typer.Option("--pin/--unpin", help="Keep it at the top of the window's list.")
    ] = None,
) -> Reply:
    """Change a thread's title or settings. --model '' and --route '' select the agent's own."""
    inputs.require_a_change(title, agent, model, route, authority, option or None, pin)
    changed = call(
        "thread.update",
        thread=thread,
        title=title,
        agent=agent,
        model=model,
        route=route,
        authority=authority,
        options=inputs.pairs("--option", option) or None,
        pinned=pin,
    )
    return Reply(changed, _show_thread)


@group.command()
def stop(thread: inputs.Thread) -> Reply:
    """Stop the live run, and hold those queued behind it."""
    before = call("thread.activity", thread=thread)
    live = before["live"]
    stopped = call("thread.stop", thread=thread, run=live and live["id"])
    sentence = f"Stopping run {words.short(live['id'])}." if live else "No run is live."
    if before["queue"]:
        resume = f"treadle thread resume {words.short(stopped['id'])}"
        sentence += f" Queued runs are held until `{resume}`."
    return done(stopped, sentence)


@group.command()
def resume(thread: inputs.Thread) -> Reply:
    """Release held runs."""
    queue = call("thread.activity", thread=thread)["queue"]
    held = sum(1 for run in queue if run["hold"] and run["hold"]["reason"] == "held")
    sentence = f"Released {words.count(held, 'run')}." if held else "No run was held."
    return done(call("thread.resume", thread=thread), sentence)


@group.command()
def fresh_session(
    thread: inputs.Thread,
    yes: Annotated[bool, typer.Option("--yes", help="Go on without asking.")] = False,
) -> Reply:
    """Leave the agent's session, and go on in a new one that starts from the recap."""
    text = call("thread.recap", thread=thread)["text"]
    if not yes:
        _confirm_recap(text)
    fresh = call("thread.fresh_session", thread=thread, recap=text)
    return done(fresh, "The next run starts a fresh session, from the recap.")


def _confirm_recap(text: str) -> None:
    if not can_ask():
        raise TreadleError(
            Code.INVALID,
            "The agent would know only the recap. Read it with `treadle thread recap`, "
            "then add --yes.",
        )
    err.line("The agent will know only this of the thread:")
    err.indented(text)
    if not agrees("Start a fresh session?"):
        raise TreadleError(Code.CANCELLED, "Not confirmed, so the thread keeps its session.")


def _show_thread(thread: Json) -> None:
    state = thread["workspace_state"]
    remark = "" if state == "ready" else f" ({state})"
    options = ", ".join(f"{name}={value}" for name, value in thread["options"].items())
    origin = "Side chat of" if thread["side_chat"] else "Source"
    out.fields(
        [
            ("Thread", words.short(thread["id"])),
            ("Title", bold(thread["title"])),
            ("Status", words.state(thread["status"])),
            ("Unread", "Yes" if thread["unread"] else None),
            ("Pinned", "Yes" if thread["pinned"] else None),
            ("Parent", thread["parent"] and words.short(thread["parent"])),
            ("Owner", thread["owner"] and words.short(thread["owner"])),
            (origin, thread["source"] and words.short(thread["source"])),
            ("Manager", "Yes" if thread["manager"] else None),
            ("Stands in for", thread["foreign"]),
            ("Carried by", thread["carried_by"]),
            ("Agent", _agent_and_host(thread)),
            ("Model", thread["model"]),
            ("Route", thread["route"]),
            ("Options", options),
            ("Authority", thread["authority"]),
            ("Workspace", words.place(thread["host"], thread["workspace"]) + remark),
            ("Runs", str(thread["runs"])),
            ("Lines", words.lines_changed(thread["added"], thread["removed"])),
            *views.usage_fields(thread["usage"]),
            ("Updated", words.ago(thread["updated_at"])),
        ]
    )


def _agent_and_host(thread: Json) -> Text:
    if thread["host"] == "local":
        return str(thread["agent"])
    state = _host_states().get(thread["host"])
    where = f"{thread['agent']} on {thread['host']}"
    return where if state in ("online", None) else yellow(f"{where} ({state})")


@cache
def _host_states() -> dict[str, str]:
    try:
        return {host["name"]: host["state"] for host in all_items("host.list")}
    except TreadleError:
        # A client may list threads, and not hosts.
        return {}


def _title(thread: Json) -> Text:
    title = words.gist(thread["title"])
    return bold(f"• {title}") if thread["unread"] else title
