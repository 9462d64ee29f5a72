"""Putting an approval or a question to the user at the terminal. No answer is the default."""

from collections.abc import Callable

from treadle.cli import views
from treadle.cli.engine import all_items, call
from treadle.cli.keyboard import NoAnswer, ask, can_ask
from treadle.cli.terminal import cyan, err
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

_KEYS = {"allow": "y", "deny": "n", "allow_thread": "t", "allow_project": "p"}
_SPELT_OUT = {"yes": "allow", "no": "deny"}
_SKIP = "/skip"


def put_to_user(action: Json, *, may_ask: bool) -> None:
    """Ask and resolve it, or where nobody can be asked, say how to resolve it from elsewhere."""

    def still_open() -> bool:
        open_actions = all_items("action.list", thread=action["thread"])
        return any(other["id"] == action["id"] for other in open_actions)

    views.show_action(err, action)
    if not (may_ask and can_ask()):
        views.show_how_to_resolve(err, action)
        return
    try:
        decide = _answer if action["questions"] else _choose
        call("action.resolve", action=action["id"], **decide(action, still_open))
    except NoAnswer:
        if still_open():
            views.show_how_to_resolve(err, action)
    except TreadleError as error:
        if error.code == Code.ENGINE_UNAVAILABLE:
            raise
        err.line(error.message)
        if still_open():
            views.show_how_to_resolve(err, action)


def _choose(action: Json, still_open: Callable[[], bool]) -> Json:
    keys = {_KEYS.get(option, option): option for option in action["options"]}
    err.columns([(cyan(key), action["labels"][option]) for key, option in keys.items()], "    ")
    while True:
        typed = ask(f"Your decision [{'/'.join(keys)}]:", still_open).lower()
        option = keys.get(typed) or _SPELT_OUT.get(typed, typed)
        if option in action["options"]:
            return {"option": option}


def _answer(action: Json, still_open: Callable[[], bool]) -> Json:
    answers: dict[str, str] = {}
    for question in action["questions"]:
        choices = {str(number): one["id"] for number, one in enumerate(question["choices"], 1)}
        views.show_question(err, question, list(choices))
        forms = ["a number"] * bool(choices) + ["your own words"] * question["takes_text"]
        while question["id"] not in answers:
            typed = ask(f"Your answer [{', '.join(forms)} or {_SKIP}]:", still_open)
            if typed == _SKIP:
                return {"option": "skip"}
            if typed in choices or (typed and question["takes_text"]):
                answers[question["id"]] = choices.get(typed, typed)
    return {"option": "answer", "answers": answers}
