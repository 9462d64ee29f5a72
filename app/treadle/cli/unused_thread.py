"""The thread for a `do`. One that was blocked is used again, so that retries leave no litter."""

from treadle.cli.engine import call, derived_key
from treadle_engine.client.blocking import Json


def unused_thread(project: str, settings: Json) -> Json:
    """Its idempotency key finds the thread again, so one made in any other way is never taken.

    Another `do` may get the same thread at the same time. Send with `expected_revision`.
    """
    recent = call("thread.list", project=project)["items"]
    after = next((thread["id"] for thread in recent if thread["runs"]), None)
    while True:
        key = derived_key("do", project, settings, after)
        made = call("thread.new", project=project, key=key, **settings)
        thread = call("thread.show", thread=made["id"])
        asked_for = ["authority", *(name for name, value in settings.items() if value is not None)]
        if all(thread[name] == made[name] for name in asked_for) and _is_unused(thread):
            return thread
        after = thread["id"]


def _is_unused(thread: Json) -> bool:
    if thread["archived"] or call("run.list", thread=thread["id"], limit=1)["items"]:
        return False
    draft = call("draft.show", thread=thread["id"])
    return not (draft["text"] or draft["attachments"])
