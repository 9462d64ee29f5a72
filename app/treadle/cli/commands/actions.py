"""`treadle action` and `treadle rule`."""

from contextlib import suppress
from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import all_items, call, project_names
from treadle.cli.reply import Reply, done
from treadle.cli.terminal import Text, dim, out
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import TreadleError

app = typer.Typer()
actions = typer.Typer(help="See and decide what waits on you.")
rules = typer.Typer(help="See and revoke standing approvals.")
app.add_typer(actions, name="action")
app.add_typer(rules, name="rule")


@actions.command("list")
def list_actions(
    thread: inputs.OnlyThread = None,
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """List open actions, oldest first, each with all that it asks."""
    return Reply(call("action.list", thread=thread, limit=limit, cursor=cursor), _show_actions)


@actions.command()
def resolve(
    action: Annotated[str, typer.Argument(metavar="ACTION", help="An action's id.")],
    option: Annotated[
        str, typer.Argument(metavar="OPTION", help="One of its options, such as allow or deny.")
    ],
    answer: Annotated[
        list[str] | None,
        typer.Option(metavar="ID=TEXT", help="For `answer`: one for each question."),
    ] = None,
) -> Reply:
    """Decide an action."""
    answers = inputs.pairs("--answer", answer)
    resolved = call("action.resolve", action=action, option=option, answers=answers)
    return done(resolved, resolved["outcome"] or "Resolved.")


@rules.command("list")
def list_rules(
    context: typer.Context, limit: inputs.Limit = None, cursor: inputs.Cursor = None
) -> Reply:
    """List the commands that are allowed without asking."""
    page = call("rule.list", limit=limit, cursor=cursor)
    names = {} if context.obj.json else project_names()

    def row(rule: Json) -> list[Text]:
        thread = words.short(rule["thread"]) if rule["thread"] else "any"
        return [words.short(rule["id"]), names.get(rule["project"], ""), thread, rule["command"]]

    headings = ["Rule", "Project", "Thread", "Command"]
    return Reply(page, views.listing(headings, row, "No standing approvals."))


@rules.command()
def revoke(rule: Annotated[str, typer.Argument(metavar="RULE", help="A rule's id.")]) -> Reply:
    """Revoke a standing approval."""
    return done(call("rule.revoke", rule=rule), "Revoked.")


def _show_actions(page: Json) -> None:
    for index, action in enumerate(page["items"]):
        if index:
            out.line()
        out.line(dim(f"Thread {words.short(action['thread'])} · {words.ago(action['opened_at'])}"))
        views.show_action(out, action)
        views.show_how_to_resolve(out, action)
    if not page["items"]:
        out.line("No decision waits on you.")
    # A client may list actions, and not the user's needs.
    with suppress(TreadleError):
        if any(need["action"] is None for need in all_items("need.list")):
            hint = "Queued messages are held or blocked. To see them"
            views.show_command(out, hint, "treadle needs")
    views.show_more(page)
