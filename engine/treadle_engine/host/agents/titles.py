"""One-line titles for tool calls, worded alike for every agent."""

_TITLE_CHARS = 200


def one_line(text: str) -> str:
    first, more, _ = text.strip().partition("\n")
    return f"{first[:_TITLE_CHARS]}…" if more or len(first) > _TITLE_CHARS else first


def edit_title(paths: list[str]) -> str:
    return one_line(f"Edit {paths[0]}") if len(paths) == 1 else f"Edit {len(paths) or 'some'} files"
