"""Small pieces of the sentences that the engine writes."""

import re
import textwrap

# Near enough to a Markdown parser for a snippet, and quick enough to scan a whole thread with.
_BLOCK_MARKS = re.compile(r"^ {0,3}(#{1,6} +|> ?|```.*|\|?[-:| ]*-\|[-:| ]*$)", re.MULTILINE)
_TABLE_ROW = re.compile(r"^\|(.*)\| *$", re.MULTILINE)
_INLINE_MARKS = re.compile(
    # Looking at the first character alone passes over plain words four times as fast.
    r"(?=[`\[*~])(?:"
    r"`([^`\n]{1,500})`|\[([^\]\n]{1,500})\]\([^)\s]{1,2000}\)"
    r"|(?<![\w*])(?:\*{1,3}|~~)(?=\w|`)([^*~\n]{1,500})(?<=\S)(?:\*{1,3}|~~)(?![\w*])"
    r")"
)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(names: list[str], most: int = 5) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def with_and(parts: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def one_line(text: str, limit: int = 200) -> str:
    start = text.strip()[: 4 * limit]
    if not start.isprintable():
        start = "".join(char if char.isprintable() else " " for char in start)
    words = " ".join(start.split())
    lines = textwrap.wrap(words, limit) if len(words) > limit else [words]
    rest = "".join(lines[:1])
    return f"{rest.rstrip('.,;:')}…" if len(lines) > 1 else rest


def without_markup(markdown: str) -> str:
    """The words as the narrative shows them."""
    lines = _TABLE_ROW.sub(lambda row: row[1].replace("|", "·"), _BLOCK_MARKS.sub("", markdown))
    return _INLINE_MARKS.sub(_words_in, lines)


def _words_in(mark: re.Match[str]) -> str:
    return mark[1] or _INLINE_MARKS.sub(_words_in, mark[2] or mark[3])
