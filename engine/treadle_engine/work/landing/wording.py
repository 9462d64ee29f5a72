"""The pieces of landing's sentences."""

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
