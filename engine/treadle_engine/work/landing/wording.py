"""The pieces of landing's sentences."""

from treadle_engine.contracts.host_landing import Moved
from treadle_engine.threads.wording import one_line, with_and

_NAMED = 5


def naming(names: list[str]) -> str:
    shown = [one_line(name) for name in names[:_NAMED]]
    if more := len(names) - len(shown):
        shown.append(f"{more:,} more")
    return with_and(shown)


def with_reason(sentence: str, output: str) -> str:
    """The line of a program's output that is likeliest to say why, for a summary."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    telling = [line for line in lines if line.startswith(("!", "fatal:", "error:"))]
    reason = telling[:1] or lines[-1:]
    return f"{sentence}: {one_line(reason[0])}" if reason else f"{sentence}."


def about_worktree(base: str, caught_up: Moved) -> str:
    """What is left to say once a landing has tried to bring the worktree up to its base."""
    paths = naming(caught_up.paths) if caught_up.paths else ""
    match caught_up.state:
        case "moved":
            return paths and f"What was in the way in the worktree is kept as {paths}."
        case "half_done":
            return f"The worktree may be only partly brought up to {base}. {caught_up.reason}"
        case "in_the_way":
            return f"The worktree stays behind {base}, since that would overwrite {paths}."
        case _:
            return f"The worktree stays behind {base}. {caught_up.reason}"
