"""Relayed messages, receipts and other threads' conversations, as people read them."""

from treadle.cli import views, words
from treadle.cli.engine import all_items
from treadle.cli.terminal import bold, dim, out, yellow
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

_INTENTS = {"follow_up": "Follow-up", "steer": "Steer", "message": "Note"}
_MODES = {"user_authored": "You", "agent_proposed_user_approved": "An agent's proposal"}


def approval_of(reference: str) -> Json:
    """An action's id stands for what it showed, since a changed proposal is a new action."""
    found = [
        action
        for action in all_items("action.list")
        if action["proposal"] and reference and action["id"].startswith(reference)
    ]
    if len(found) > 1:
        message = f"More than one proposal starts with “{reference}”. Give more of its id."
        raise TreadleError(Code.AMBIGUOUS, message)
    if not found:
        message = f"No open proposal is “{reference}”. `treadle action list` shows those that are."
        raise TreadleError(Code.NOT_FOUND, message)
    return {"action": found[0]["id"], "digest": found[0]["proposal"]["digest"]}


def show_receipt(receipt: Json) -> None:
    delivery, target = words.short(receipt["id"]), receipt["target"] or ""
    waits = receipt["expires_at"] and not (receipt["admitted_at"] or receipt["settled_at"])
    out.fields(
        [
            ("Delivery", f"{delivery} · {_INTENTS[receipt['intent']]}"),
            ("Status", words.state(receipt["status"])),
            ("Why", receipt["reason"]),
            ("From", words.short(receipt["source"] or "")),
            ("To", target if ":" in target else words.short(target)),
            ("Written by", _MODES[receipt["mode"]]),
            ("Run", words.short(receipt["run"] or "")),
            ("Expires", words.local_time(receipt["expires_at"]) if waits else None),
        ]
    )
    if receipt["status"] in ("expired", "failed"):
        views.show_command(out, "To send it again", f"treadle relay resend {delivery}")
    elif receipt["settled_at"] is None:
        views.show_command(out, "To wait for it", f"treadle relay show {delivery} --wait")


def show_receipts(receipts: Json) -> None:
    for index, receipt in enumerate(receipts["items"]):
        if index:
            out.line()
        show_receipt(receipt)


def show_deliveries(page: Json) -> None:
    for index, each in enumerate(page["items"]):
        if index:
            out.line()
        _show_progress(each)
    if not page["items"]:
        out.line("This thread has relayed nothing, and nothing was relayed to it.")
    views.show_more(page)


def show_projection(thread: Json) -> None:
    facts = [thread["locator"]["adapter"], thread["model"], words.spaced(thread["status"])]
    out.line(bold(words.gist(thread["title"])), dim(" · " + " · ".join(filter(None, facts))))
    views.show_more(thread, "There are older messages")
    for message in thread["messages"]:
        out.line()
        out.line(bold(_author(message)))
        out.indented(words.without_sequences(message["text"]), indent="")
    out.line()
    if thread["redacted"]:
        out.line(yellow("Secrets were redacted."))
    for label, names in (("Left out", thread["omitted"]), ("Unsupported", thread["unsupported"])):
        if names:
            out.line(dim(f"{label}: {', '.join(map(words.spaced, names))}."))


def _author(message: Json) -> str:
    if message["role"] == "agent":
        return "Agent"
    kind, _, name = (message["sender"] or "").partition(":")
    return f"From thread {words.short(name)}" if kind == "thread" else message["sender"] or "User"


def _show_progress(each: Json) -> None:
    receipt = each["receipt"]
    way = f"{each['source_title'] or 'You'} → {each['target_title']}"
    facts = f" · {_INTENTS[receipt['intent']].lower()} · {words.ago(receipt['created_at'])}"
    out.line(bold(words.short(receipt["id"])), f" {way}", dim(facts))
    out.indented(words.gist(each["text"]))
    out.line("  ", words.state(receipt["status"]), dim(f" · {each['progress']}"))
    views.show_findings(out, each["blockers"], [])
    if each["files"]:
        lines = words.lines_changed(each["added"], each["removed"])
        out.line(f"  {words.count(each['files'], 'file')} changed {lines}")
    for check in each["checks"]:
        doubt = "unverified" if check["unverified"] else "stale"
        out.line(
            f"  {check['name']}: ",
            words.state(check["status"]),
            dim(f" · {doubt}" * check["stale"]),
        )
    if each["answer"]:
        out.indented(words.without_sequences(each["answer"]), indent="  > ")
    for offer in each["offers"]:
        purpose = "  To send it again" if offer == "resend" else "  To take it back"
        views.show_command(out, purpose, f"treadle relay {offer} {words.short(receipt['id'])}")
