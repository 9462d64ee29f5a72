"""A thread's work and its collisions, in words."""

from collections.abc import Mapping, Sequence

from treadle.ui.kit.controls import Tone
from treadle.ui.kit.inert import spelled_out
from treadle.ui.wording import with_and
from treadle_engine.contracts.landing import Collision

_FILES_NAMED = 3
_FILES_LISTED = 20


def file_names(paths: Sequence[str]) -> str:
    names = [path_name(path) for path in paths[:_FILES_NAMED]]
    if (rest := len(paths) - _FILES_NAMED) > 0:
        names.append(f"{rest:,} more")
    return with_and(names)


def path_name(path: str) -> str:
    return spelled_out(path).replace("\n", "⟨LF⟩")


def other_thread(collision: Collision, titles: Mapping[str, str]) -> str | None:
    return next((thread for thread in collision.threads if thread in titles), None)


def describe_collision(collision: Collision, titles: Mapping[str, str]) -> tuple[str, Tone]:
    thread = other_thread(collision, titles)
    other = spelled_out(f"“{titles[thread]}”" if thread else collision.base or "another thread")
    if collision.conflict:
        files = file_names(collision.conflicts or collision.paths)
        return f"Conflicts with {other} in {files}", "warning"
    return f"Overlaps with {other} in {file_names(collision.paths)}, and still merges", "muted"


def collision_message(collision: Collision) -> str:
    """What to tell the other thread, for the user to go on from."""
    paths = collision.conflicts or collision.paths
    listed = [f"- {path_name(path)}" for path in paths[:_FILES_LISTED]]
    if (rest := len(paths) - _FILES_LISTED) > 0:
        listed.append(f"- and {rest:,} more")
    if collision.conflict:
        fact = "Your changes conflict with those of another thread in:"
        wish = "Find out what it needs there, and rework your part so that both can land."
    else:
        fact = "Another thread changes the same files as you:"
        wish = "The changes still merge. Check that they work together, and keep yours there small."
    return "\n".join([fact, *listed, "", wish])
