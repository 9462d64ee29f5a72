"""Small pieces of the sentences that the engine writes."""

import textwrap


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def one_line(text: str, limit: int = 200) -> str:
    printable = "".join(char if char.isprintable() else " " for char in text.strip()[: 4 * limit])
    lines = textwrap.wrap(" ".join(printable.split()), limit)
    rest = "".join(lines[:1])
    return f"{rest.rstrip('.,;:')}…" if len(lines) > 1 else rest
