"""Syntax colour for a piece of code."""

from dataclasses import dataclass, field
from itertools import groupby

from treadle.ui.kit.lexers import lexers
from treadle.ui.kit.syntax import color_of
from treadle.ui.narrative.rows import Code, Span


@dataclass
class _Lexed:
    """The start of some code, up to a line end outside any string or comment."""

    language: str = ""
    text: str = ""
    tokens: list[tuple[str, str]] = field(default_factory=list)
    """Each as its colour and its text."""


# Code that streams is lexed on from its last whole line. That is nearly always right, and it is
# lexed from its start again once it is complete.
_streaming = _Lexed()


def highlighted(code: Code) -> list[Span]:
    colored = []
    start, end = len(code.lead), len(code.lead) + len(code.source)
    at = 0
    for color, text in _tokens(code):
        if at + len(text) > start and (part := text[max(0, start - at) : max(0, end - at)]):
            colored.append((color, part))
        at += len(text)
    spans = [
        Span("".join(text for _, text in parts), color, mono=True)
        for color, parts in groupby(colored, key=lambda pair: pair[0])
    ]
    # Some lexers drop or reorder text, and colour is not worth that.
    is_whole = spans and "".join(span.text for span in spans) == code.source
    return spans if is_whole else [Span(code.source, mono=True)]


def _tokens(code: Code) -> list[tuple[str, str]]:
    if (lexer := lexers().for_language(code.language)) is None:
        return []
    whole = code.lead + code.source
    known = _streaming if code.is_open else _Lexed()
    if known.language != code.language or not whole.startswith(known.text):
        known.language, known.text, known.tokens = code.language, "", []
    at = len(known.text)
    unsettled = []
    for _, kind, text in lexer.get_tokens_unprocessed(f"{whole[at:]}\n"):
        unsettled.append((color := color_of(kind), text))
        at += len(text)
        if code.is_open and color == "text" and text.endswith("\n") and at <= len(whole):
            known.text = whole[:at]
            known.tokens += unsettled
            unsettled = []
    return known.tokens + unsettled
