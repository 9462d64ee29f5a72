"""Syntax colour for a piece of code."""

from functools import lru_cache
from itertools import groupby

from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from treadle.ui.kit.syntax import color_of
from treadle.ui.narrative.rows import Code, Span


def highlighted(code: Code) -> list[Span]:
    plain = [Span(code.source, mono=True)]
    if (lexer := _lexer(code.language)) is None:
        return plain
    colored = []
    start, end = len(code.lead), len(code.lead) + len(code.source)
    at = 0
    for _, kind, text in lexer.get_tokens_unprocessed(f"{code.lead}{code.source}\n"):
        if part := text[max(0, start - at) : max(0, end - at)]:
            colored.append((color_of(kind), part))
        at += len(text)
    spans = [
        Span("".join(text for _, text in parts), color, mono=True)
        for color, parts in groupby(colored, key=lambda pair: pair[0])
    ]
    # Some lexers drop or reorder text, and colour is not worth that.
    return spans if "".join(span.text for span in spans) == code.source else plain


@lru_cache(maxsize=64)
def _lexer(language: str) -> Lexer | None:
    try:
        return get_lexer_by_name(language) if language else None
    except ClassNotFound:
        return None
