"""Elicitation, a form that ACP and MCP both describe with a JSON schema, as questions."""

from contextlib import suppress

from treadle_engine.contracts.actions import Question
from treadle_engine.contracts.agents import Choice
from treadle_engine.contracts.events import QuestionAsked
from treadle_engine.contracts.host import Answer
from treadle_engine.host.agents.adapter import Ask, new_id
from treadle_engine.host.agents.wire import Json

_YES_OR_NO = [Choice(id="true", name="Yes"), Choice(id="false", name="No")]


def form_ask(message: str, fields: dict[str, Json]) -> Ask:
    questions = [
        _question(name, field, message if index == 0 else "")
        for index, (name, field) in enumerate(fields.items())
    ]

    def reply(answer: Answer) -> Json:
        if not answer.allow:
            return {"action": "decline"}
        content = {
            name: _typed(fields[name], text)
            for name, text in answer.answers.items()
            if name in fields and text
        }
        return {"action": "accept", "content": content}

    event = QuestionAsked(request=new_id(), questions=questions)
    return Ask(event, reply, cancelled={"action": "cancel"})


def _question(name: str, field: Json, message: str) -> Question:
    label = field.get("description") or field.get("title") or name
    text = "\n".join(dict.fromkeys(filter(None, (message, label))))
    choices = _choices(field)
    takes_text = not choices or field.get("type") == "array"
    return Question(id=name, text=text, choices=choices, takes_text=takes_text)


def _choices(field: Json) -> list[Choice]:
    if field.get("type") == "boolean":
        return _YES_OR_NO
    field = field.get("items") or field
    titled = [
        Choice(
            id=str(option["const"]),
            name=option.get("title") or str(option["const"]),
            description=option.get("description") or "",
        )
        for option in field.get("oneOf") or field.get("anyOf") or ()
    ]
    return titled or [Choice(id=str(value), name=str(value)) for value in field.get("enum") or ()]


def _typed(field: Json, text: str) -> object:
    """Text that does not fit the type goes as it is, for the agent to judge."""
    with suppress(ValueError):
        match field.get("type"):
            case "boolean":
                return text == "true"
            case "integer":
                return int(text)
            case "number":
                return float(text)
            case "array" if text in (choice.id for choice in _choices(field)):
                return [text]
            case "array":
                return [part.strip() for part in text.split(",")]
    return text
