"""Rows for an agent's wish to address another thread: a card while it waits, then a line."""

from collections.abc import Sequence

from treadle.ui.narrative import intents
from treadle.ui.narrative.rows import Button, Line, Row, Span, Text, boxed, indented, muted
from treadle.ui.narrative.senders import thread_name
from treadle.ui.narrative.text import first_line
from treadle.ui.narrative.text_rows import length_notice, plain_rows, spaced
from treadle.ui.wording import AUTHORITY_NAMES, with_and
from treadle_engine.contracts.actions import Action, Proposal
from treadle_engine.contracts.base import Authority
from treadle_engine.contracts.narrative import ActionItem
from treadle_engine.contracts.preflight import Finding

_EFFECTS = {
    "follow_up": "Starts a run of {agent}",
    "steer": "Enters the turn that {agent} is on",
    "message": "Starts no run. {agent} can read it in a turn",
}


Refusal = tuple[Finding, ...]


def allowing(*actions: Action) -> intents.Allow:
    """Bound to the proposals as they are shown."""
    return intents.Allow(
        tuple((each.id, each.proposal.digest) for each in actions if each.proposal)
    )


def _authority_span(authority: Authority) -> Span:
    """Those that act unasked stand out, and Full as it does in the preflight line."""
    color = "warning" if authority == "full" else "text"
    return Span(AUTHORITY_NAMES[authority], color, bold=authority in ("edit", "full"))


def consequences(proposal: Proposal) -> tuple[Span, ...]:
    agent = first_line(proposal.agent)
    if proposal.child and (chosen := " · ".join(filter(None, (proposal.model, proposal.route)))):
        agent += f" ({first_line(chosen)})"
    effect = _EFFECTS[proposal.intent].format(agent=agent)
    if proposal.runs_commands and proposal.intent == "follow_up":
        effect = f"Runs as a command in {agent}"
    place = ", in a new worktree," if proposal.child else ""
    answer = "The answer returns here." if proposal.answer_returns else "No answer returns."
    authority = _authority_span(proposal.authority)
    return muted(f"{effect}{place} with authority "), authority, muted(f". {answer}")


def cautions(proposal: Proposal) -> list[str]:
    said = []
    if proposal.other_project:
        said.append(f"That thread is in another project, {first_line(proposal.target_project)}.")
    if proposal.confirm_closed:
        said.append(
            "That thread was started elsewhere, and Treadle cannot tell whether it is still "
            "open there. Allow this only if you have closed it."
        )
    return said


def card_rows(item: ActionItem, proposal: Proposal, refusal: Refusal | None) -> list[Row]:
    action, key, position = item.action, item.id, item.position
    rows = plain_rows(f"{key}/title", position, Span(action.title, bold=True), reveal=True)
    rows += _exact_text(item, proposal)
    facts = consequences(proposal)
    if length := length_notice(proposal.text):
        facts = (muted(f"{length}. "), *facts)
    rows.append(Row(f"{key}/facts", position, Text(facts), above=2))
    again = [f"Asking again. {proposal.asked_again}"] if proposal.asked_again else []
    for number, caution in enumerate(cautions(proposal) + again):
        warning = Span(caution, "warning")
        rows += spaced(plain_rows(f"{key}/caution/{number}", position, warning, reveal=True), 4, 0)
    target = proposal.target
    allow = "It is closed: allow" if proposal.confirm_closed else "Allow"
    about = f"the message to {first_line(proposal.target_title)}"
    buttons = [
        Button(allow, allowing(action), about=about),
        Button("Edit", intents.EditProposal(action.id), about=about),
        Button("Deny", intents.Decide(action.id, "deny"), about=about),
    ]
    if target:
        buttons.append(Button("Open the thread", intents.OpenThread(target), "link", about=about))
    rows += _refusal_rows(key, position, refusal, target)
    rows.append(Row(f"{key}/buttons", position, above=8, buttons=tuple(buttons), waits=True))
    return boxed("attention", rows)


def allow_all_rows(items: Sequence[ActionItem], refusal: Refusal | None) -> list[Row]:
    """Goes below the last of several open proposals."""
    key, position = f"{items[-1].id}/all", items[-1].position
    proposals = [each.action.proposal for each in items if each.action.proposal]
    titles = [f"“{first_line(each.target_title)}”" for each in proposals]
    are_children = all(each.child for each in proposals)
    named = with_and(titles if are_children else list(dict.fromkeys(titles)))
    verb = "Start" if are_children else "Send these to"
    authorities = {each.authority for each in proposals}
    highest = max(authorities, key=list(AUTHORITY_NAMES).index)
    up_to = "up to " if len(authorities) > 1 else ""
    lead = Span(f"{verb} {named} together, with authority {up_to}")
    text = Text((lead, _authority_span(highest), Span(".")))
    allow = "Closed elsewhere: allow" if any(p.confirm_closed for p in proposals) else "Allow"
    button = Button(f"{allow} all {len(items)}", allowing(*(each.action for each in items)))
    choice = Row(key, position, text, buttons=(button,), waits=True, decoration=True)
    return boxed("attention", [choice, *_refusal_rows(key, position, refusal, None)])


def decided_rows(item: ActionItem, proposal: Proposal, is_open: bool) -> list[Row]:
    action = item.action
    word = {"allow": "Allowed", "deny": "Denied"}.get(action.decision or "", "No longer waiting")
    kind = "the child" if proposal.child else "a message to"
    lead = f"{word}: {kind} " if action.status == "lapsed" else f"{word} {kind} "
    spans = (
        Span(lead, "warning" if action.status == "lapsed" else "muted"),
        thread_name(proposal.target_title, None),
    )
    head = Row(item.id, item.position, Line(spans), fold=intents.Fold(item.id, not is_open))
    if not is_open:
        return [head]
    told = muted("\n".join(filter(None, (action.title, action.outcome))))
    story = plain_rows(f"{item.id}/told", item.position, told, reveal=True)
    return [head, *indented(boxed("card", story + _exact_text(item, proposal)))]


def _exact_text(item: ActionItem, proposal: Proposal) -> list[Row]:
    text = Span(proposal.text, mono=proposal.runs_commands)
    rows = plain_rows(f"{item.id}/text", item.position, text, reveal=True)
    return boxed("inset", spaced(rows, 4, 4))


def _refusal_rows(
    key: str, position: int, refusal: Refusal | None, target: str | None
) -> list[Row]:
    if refusal is None:
        return []
    rows = []
    for number, finding in enumerate(refusal):
        lead = Span("" if number else "Not sent. ", "danger", bold=True)
        text = Text((lead, Span(finding.message, "danger")))
        buttons = _fix_buttons(finding, target)
        rows.append(Row(f"{key}/refusal/{number}", position, text, above=8, buttons=buttons))
    return rows


def _fix_buttons(blocker: Finding, target: str | None) -> tuple[Button, ...]:
    """A fix that needs the user's input is offered by the target's own preflight."""
    if (fix := blocker.fix) and fix.kind == "call":
        return (Button(fix.label, intents.ApplyFix(fix.model_dump_json()), "link"),)
    if fix and target:
        return (Button("Fix it there", intents.OpenThread(target), "link"),)
    return ()
