"""Views that several commands share."""

import shlex
from collections.abc import Callable, Sequence

from treadle.cli import jobs, words
from treadle.cli.checks import show_checks
from treadle.cli.terminal import Screen, Span, Text, bold, cyan, dim, green, out, red, yellow
from treadle_engine.client.blocking import Json

_PATCH_STYLES = {"+": green, "-": red, "@": cyan}
_OFFERS = {"continue": "To continue", "resend": "To send it again", "restart": "To start it again"}
_WAYS = {
    "follow_up": "It queues a run.",
    "steer": "It enters the live turn.",
    "message": "It leaves a note, and starts nothing.",
}


def listing(
    headings: Sequence[str], row: Callable[[Json], Sequence[Text]], empty: str, cut: bool = False
) -> Callable[[Json], None]:
    """The view of a page, as a table."""

    def show(page: Json) -> None:
        if page["items"]:
            out.table(headings, map(row, page["items"]), cut)
        else:
            out.line(empty)
        show_more(page)

    return show


def show_more(page: Json, what: str = "There are more") -> None:
    if page["next_cursor"] is not None:
        out.line(dim(f"{what}: add --cursor {shlex.quote(page['next_cursor'])}"))


def show_findings(screen: Screen, blockers: list[Json], warnings: list[Json]) -> None:
    for label, findings in ((red("Blocked: "), blockers), (yellow("Warning: "), warnings)):
        for finding in findings:
            screen.line(label, finding["message"])
            for fix in (finding["fix"], *finding["other_fixes"]):
                if fix and fix["command"]:
                    show_command(screen, f"  {fix['label']}", fix["command"])


def show_command(screen: Screen, purpose: str, command: str) -> None:
    screen.line(f"{purpose}: ", cyan(command))


def show_patch(screen: Screen, diff: Json, indent: str = "") -> None:
    screen.columns([(bold(_path(diff)), dim(diff["status"]), _amount(diff))], indent)
    if diff["patch"]:
        for line in diff["patch"].replace("\r\n", "\n").removesuffix("\n").split("\n"):
            screen.line(indent, _PATCH_STYLES.get(line[:1], Span)(line))
    if diff.get("truncated"):
        screen.line(indent, yellow("The rest of this diff is too long to show."))
    if diff.get("line_endings"):
        screen.line(indent, yellow("Its line endings changed."))
    if (executable := diff.get("executable")) is not None:
        screen.line(indent, yellow(f"It is {'now' if executable else 'no longer'} executable."))
    if diff.get("meanwhile"):
        screen.line(indent, yellow("This also changed meanwhile, and may be somebody else's."))


def show_changes(evidence: Json) -> None:
    changes = evidence["changes"]
    if changes:
        out.line(bold(f"{words.count(len(changes), 'file')} changed"))
        out.columns(map(_change_row, changes), indent="  ")
    elif changes_unknown(evidence["skipped"]):
        out.line(yellow("What changed is not known."))
    else:
        out.line(dim("No files changed."))
    show_skipped(evidence["skipped"])


def changes_unknown(skipped: list[Json]) -> bool:
    return any(entry["path"] == "." for entry in skipped)


def show_skipped(skipped: list[Json]) -> None:
    if skipped:
        out.line(yellow("Changes to these are not seen"))
        out.columns([(entry["path"], dim(entry["reason"])) for entry in skipped], indent="  ")


def show_ending(run: Json) -> None:
    """What a finished run changed, how it ended, and what can be done about it."""
    took = ""
    if run["started_at"]:
        show_changes(run)
        took = f" · {words.between(run['started_at'], run['ended_at'])}"
    show_checks(run["checks"])
    failed = sum(check["status"] == "failed" for check in run["checks"])
    caveat = red(f" · {words.count(failed, 'check')} failed" * bool(failed))
    out.line(words.run_state(run), caveat, dim(f"{took} · {words.run_ids(run)}"))
    if run["error"]:
        out.indented(run["error"]["message"])
    if run["changes"]:
        show_command(out, "To see the changes", f"treadle run diff {words.short(run['id'])}")
    for offer in run["offers"][:1]:
        show_command(out, _OFFERS[offer], f"treadle run continue {words.short(run['id'])}")


def show_admitted(run: Json) -> None:
    out.line("Accepted as run ", bold(words.short(run["id"])), ".")
    if run["hold"]:
        show_hold(out, run)
    show_command(out, "To wait for it", f"treadle run wait {words.short(run['id'])}")


def show_hold(screen: Screen, run: Json) -> None:
    hold = run["hold"]
    if hold["blockers"]:
        show_findings(screen, hold["blockers"], [])
        for blocker in hold["blockers"]:
            if (fix := blocker["fix"]) and fix["kind"] == "remove_attachment":
                edit = f"treadle run edit {words.short(run['id'])} --without {fix['subject']}"
                show_command(screen, f"  {fix['label']}", edit)
        screen.line("The run stays queued, and starts when that clears.")
    else:
        screen.line(yellow("Queued: "), hold["message"])
    for job in map(jobs.read_job, hold["jobs"]):
        if job["offers"]:
            screen.line(f"  {jobs.title(job)} · ", jobs.state(job))
            jobs.show_offers(job, screen, indent="    ")
    if hold["reason"] == "archived":
        unarchive = f"treadle thread unarchive {words.short(run['thread'])}"
        show_command(screen, "  Unarchive the thread", unarchive)
    if hold["reason"] == "held":
        show_command(screen, "  Release it", f"treadle thread resume {words.short(run['thread'])}")
        show_command(screen, "  Drop it", f"treadle run drop {words.short(run['id'])}")


def show_action(screen: Screen, action: Json) -> None:
    """All that the user is asked to decide on, never shortened."""
    screen.line(yellow("Needs you: "), bold(action["title"]))
    if action["proposal"]:
        _show_proposal(screen, action["proposal"])
        return
    if action["detail"]:
        screen.indented(action["detail"])
    if action["command"]:
        first, *rest = action["command"].split("\n")
        screen.line("  $ ", bold(first))
        for line in rest:
            screen.line("  > ", bold(line))
    if action["folder"]:
        screen.columns([[dim(f"in {action['folder']}")]], indent="  ")
    for diff in action["diffs"]:
        show_patch(screen, diff, indent="  ")


def _show_proposal(screen: Screen, proposal: Json) -> None:
    target = "a new child thread " * proposal["child"] + f"“{proposal['target_title']}”"
    screen.indented(f"To {target} in {proposal['target_project']}. {_WAYS[proposal['intent']]}")
    if ":" in (proposal["target"] or ""):
        show_command(screen, "  To read that thread", f"treadle relay read {proposal['target']}")
    for line in proposal["text"].split("\n"):
        screen.line("  $ " if proposal["runs_commands"] else "  > ", bold(line))
    if proposal["runs_commands"]:
        screen.indented(yellow("It would run as a command."))
    route = proposal["route"] and f"route {proposal['route']}"
    actor = [proposal["agent"], route, proposal["model"], f"authority {proposal['authority']}"]
    screen.indented(" · ".join(filter(None, actor)))
    if proposal["answer_returns"]:
        screen.indented("The answer returns to the thread that asks.")
    if proposal["confirm_closed"]:
        screen.indented(yellow("Allow it only if that thread is closed in every other client."))
    if proposal["asked_again"]:
        screen.indented(yellow(proposal["asked_again"]))


def show_question(screen: Screen, question: Json, labels: Sequence[str]) -> None:
    screen.indented(question["text"])
    choices = zip(labels, question["choices"], strict=True)
    screen.columns(
        [(cyan(label), choice["name"], dim(choice["description"])) for label, choice in choices],
        indent="    ",
    )


def show_how_to_resolve(screen: Screen, action: Json) -> None:
    answers = ""
    for question in action["questions"]:
        show_question(screen, question, [choice["id"] for choice in question["choices"]])
        answers += f" --answer {shlex.quote(question['id'])}=TEXT"
    resolve = f"treadle action resolve {words.short(action['id'])}"
    screen.line("  Decide in the window, or with one of:")
    screen.columns(
        [
            (cyan(f"{resolve} {option}{answers * (option == 'answer')}"), action["labels"][option])
            for option in action["options"]
        ],
        indent="    ",
    )


def show_attachments(screen: Screen, attachments: list[Json], whole: bool = False) -> None:
    """With `whole`, also each thing that the copy of a folder leaves out."""
    for attachment in attachments:
        left_out = attachment["left_out"]
        kind = "folder" if attachment["kind"] == "folder" else attachment["media_type"]
        facts = f"{kind} · {words.size(attachment['size'])} · {words.short(attachment['id'])}"
        lack = attachment.get("problem") or f"{len(left_out)} left out" * bool(left_out)
        screen.columns([(dim("Attached"), attachment["name"], dim(facts), yellow(lack))])
        if whole:
            screen.columns([(each["path"], dim(each["reason"])) for each in left_out], indent="  ")


def left_out_mark(characters: int, thread: str) -> Span:
    export = f"treadle thread export {thread} --output FILE"
    return yellow(f"[{words.count(characters, 'character')} left out. `{export}` has them.]")


def usage_fields(totals: Json | None) -> list[tuple[str, Text | None]]:
    """As far as the agent reports them."""
    if totals is None:
        return []
    counts = {"in": totals["input_tokens"], "out": totals["output_tokens"]}
    tokens = ", ".join(f"{count:,} {way}" for way, count in counts.items() if count is not None)
    fields: list[tuple[str, Text | None]] = [("Tokens", tokens)]
    used, size = totals["context_used"], totals["context_size"]
    if used is not None and size:
        fields.append(("Context", f"{used / size:.0%} of {size:,} tokens"))
    if (cost := totals["cost"]) is not None:
        amount = f"{cost:.4f}" if 0 < cost < 0.01 else f"{cost:.2f}"
        fields.append(("Cost", f"{amount} {totals['currency'] or ''}".strip()))
    if (spent := totals["quota_used_percent"]) is not None:
        resets_at = totals["quota_resets_at"]
        resets = f", resets {words.local_time(resets_at)}" if resets_at else ""
        fields.append(("Quota", f"{spent:.0f}% spent{resets}"))
    return fields


def _change_row(change: Json) -> list[Text]:
    note = "also changed meanwhile" if change["meanwhile"] else ""
    return [dim(change["status"]), _path(change), _amount(change), yellow(note)]


def _path(change: Json) -> str:
    path: str = change["path"]
    return f"{change['old_path']} → {path}" if change.get("old_path") else path


def _amount(change: Json) -> str:
    if change.get("binary"):
        return "binary"
    return words.lines_changed(change["added"], change["removed"])
