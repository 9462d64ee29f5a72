"""Codex's requests as approvals and questions. An approval never reaches past this one request."""

from treadle_engine.contracts.actions import Question
from treadle_engine.contracts.agents import Choice
from treadle_engine.contracts.events import ApprovalAsked, QuestionAsked
from treadle_engine.contracts.host import Answer
from treadle_engine.host.agents.adapter import Ask, new_id, readable
from treadle_engine.host.agents.codex.items import Items, without_shell
from treadle_engine.host.agents.edits import all_inside, shown_path
from treadle_engine.host.agents.forms import form_ask
from treadle_engine.host.agents.titles import edit_title, one_line
from treadle_engine.host.agents.wire import Json


def read_ask(method: str, params: Json, items: Items, workspace: str) -> Ask | None:
    match method:
        case "item/commandExecution/requestApproval":
            return _decision(_command(params))
        case "item/fileChange/requestApproval":
            return _decision(_edit(params, items, workspace))
        case "item/permissions/requestApproval":
            return _permissions(params)
        case "item/tool/requestUserInput":
            return _questions(params)
        case "mcpServer/elicitation/request":
            return _elicitation(params, items)
    return None


def _decision(event: ApprovalAsked) -> Ask:
    def reply(answer: Answer) -> Json:
        return {"decision": "accept" if answer.allow else "decline"}

    return Ask(event, reply, cancelled={"decision": "cancel"})


def _command(params: Json) -> ApprovalAsked:
    command = without_shell(params["command"]) if params.get("command") else None
    reasons = [params.get("reason")]
    if network := params.get("networkApprovalContext"):
        reasons.append(f"It wants to reach {network['host']}.")
    if permissions := params.get("additionalPermissions"):
        reasons.append(f"It wants these permissions:\n{readable(permissions)}")
    return ApprovalAsked(
        request=new_id(),
        item=params["itemId"],
        tool="command",
        title=one_line(command or "Let a command go on"),
        reason="\n".join(filter(None, reasons)),
        command=command,
        folder=params.get("cwd"),
    )


def _edit(params: Json, items: Items, workspace: str) -> ApprovalAsked:
    """The request has no diff. That came with the item."""
    paths = items.paths(params["itemId"])
    reasons = [params.get("reason")]
    if root := params.get("grantRoot"):
        reasons.append(f"It wants to write anywhere under {root}.")
    return ApprovalAsked(
        request=new_id(),
        item=params["itemId"],
        tool="edit",
        title=edit_title([shown_path(workspace, path) for path in paths]),
        reason="\n".join(filter(None, reasons)),
        diffs=items.diffs(params["itemId"]),
        inside_workspace=not root and all_inside(workspace, paths),
    )


def _permissions(params: Json) -> Ask:
    wanted = {kind: value for kind, value in params["permissions"].items() if value}
    event = ApprovalAsked(
        request=new_id(),
        tool="other",
        title="Widen the sandbox for this turn",
        reason=f"{params.get('reason') or ''}\n{readable(wanted)}".strip(),
        folder=params.get("cwd"),
    )

    def reply(answer: Answer) -> Json:
        return {"permissions": wanted if answer.allow else {}, "scope": "turn"}

    return Ask(event, reply, cancelled={"permissions": {}})


def _questions(params: Json) -> Ask:
    def reply(answer: Answer) -> Json:
        given = answer.answers if answer.allow else {}
        return {"answers": {name: {"answers": [text]} for name, text in given.items()}}

    event = QuestionAsked(request=new_id(), questions=list(map(_question, params["questions"])))
    return Ask(event, reply, cancelled={"answers": {}})


def _question(question: Json) -> Question:
    choices = [
        Choice(id=option["label"], name=option["label"], description=option["description"])
        for option in question.get("options") or ()
    ]
    takes_text = not choices or bool(question.get("isOther"))
    return Question(
        id=question["id"], text=question["question"], choices=choices, takes_text=takes_text
    )


def _elicitation(params: Json, items: Items) -> Ask:
    """A form with no fields, such as leave to call an MCP tool, is an approval."""
    if fields := (params.get("requestedSchema") or {}).get("properties"):
        return form_ask(params["message"], fields)
    meta = params.get("_meta") or {}
    is_call = meta.get("codex_approval_kind") == "mcp_tool_call"
    arguments = meta.get("tool_params")
    details = [params["message"], params.get("url"), arguments and readable(arguments)]
    event = ApprovalAsked(
        request=new_id(),
        item=items.mcp_call(params["serverName"]) if is_call else None,
        tool="other",
        title=one_line(f"Use {params['serverName']}"),
        reason="\n".join(filter(None, details)),
    )

    def reply(answer: Answer) -> Json:
        return {"action": "accept", "content": {}} if answer.allow else {"action": "decline"}

    return Ask(event, reply, cancelled={"action": "cancel"})
