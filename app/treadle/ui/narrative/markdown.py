"""Markdown as a flat list of blocks, and a block's inline text as spans."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple, cast

from markdown_it import MarkdownIt
from markdown_it.token import Token

from treadle.ui.kit.inert import without_controls
from treadle.ui.narrative.links import allowed_link
from treadle.ui.narrative.rows import Alignment, Code, Prose, Rule, Span, Table

_EXTENSIONS = ["table", "strikethrough"]
_BLOCKS = MarkdownIt("commonmark", {"html": False}).enable(_EXTENSIONS).disable("inline")
_INLINE = MarkdownIt("commonmark", {"html": False}).enable(_EXTENSIONS)
# `allowed_link` decides instead, so that a refused link still reads as its label.
_INLINE.validateLink = lambda url: True  # type: ignore[method-assign]

_STRETCH_CHARS = 800
_BARE_ADDRESS = re.compile(r"(\bhttps?://[^\s<>\"]*[^\s<>\"'.,;:!?)\]}])")
_TASK = re.compile(r"\[([ xX])\] +")
_STYLES = {"strong": "bold", "em": "italic", "s": "struck"}


@dataclass(frozen=True)
class Block:
    body: Prose | Table | Code | Rule
    depth: int
    """How many lists it lies in."""
    marker: str
    """The bullet or number, on the first block of a list item."""
    quoted: bool


class _Stretch(NamedTuple):
    blocks: list[Block]
    references: list[tuple[str, str]]
    length: int


def blocks(source: str) -> list[Block]:
    """Parses a stretch at a time, so that of a growing text only the last is parsed again."""
    found: list[Block] = []
    references: list[tuple[str, str]] = []
    start, size = 0, _STRETCH_CHARS
    while start < len(source):
        text = source[start : start + size]
        is_last = start + size >= len(source)
        stretch = (_parse if is_last else _parse_settled)(text)
        found += stretch.blocks
        references += stretch.references
        start, size = start + stretch.length, _STRETCH_CHARS if stretch.length else size * 4
    return [_with_references(block, references) for block in found] if references else found


@lru_cache(maxsize=512)
def _parse_settled(text: str) -> _Stretch:
    """All but the last outer block, which may go on past the end of this text."""
    lines = text.split("\n")[:-1]
    tokens, definitions = _tokens("\n".join(lines))
    starts = [(at, each.map[0]) for at, each in enumerate(tokens) if each.level == 0 and each.map]
    count, last = starts[-1] if starts else (0, 0)
    references = [(label, each["href"]) for label, each in definitions if each["map"][0] < last]
    length = sum(len(line) + 1 for line in lines[:last])
    return _Stretch(list(_flatten(iter(tokens[:count]))), references, length)


def _parse(text: str) -> _Stretch:
    tokens, definitions = _tokens(text)
    references = [(label, each["href"]) for label, each in definitions]
    return _Stretch(list(_flatten(iter(tokens))), references, len(text))


def _tokens(text: str) -> tuple[list[Token], list[tuple[str, dict[str, Any]]]]:
    """With the definitions of link references, by label."""
    environment: dict[str, dict[str, dict[str, Any]]] = {}
    return _BLOCKS.parse(text, environment), list(environment.get("references", {}).items())


def _with_references(block: Block, references: Sequence[tuple[str, str]]) -> Block:
    if isinstance(block.body, Prose) and "]" in block.body.source:
        return replace(block, body=replace(block.body, references=tuple(references)))
    return block


def _flatten(tokens: Iterator[Token]) -> Iterator[Block]:
    numbers: list[int | None] = []
    marker = ""
    quotes = 0
    for token in tokens:
        body: Prose | Table | Code | Rule | None = None
        match token.type:
            case "bullet_list_open":
                numbers.append(None)
            case "ordered_list_open":
                numbers.append(int(token.attrs.get("start", 1)))
            case "bullet_list_close" | "ordered_list_close":
                numbers.pop()
            case "list_item_open":
                number = numbers[-1]
                marker = "•" if number is None else f"{number}."
                numbers[-1] = None if number is None else number + 1
            case "list_item_close" if marker:
                body = Prose("")
            case "blockquote_open" | "blockquote_close":
                quotes += token.nesting
            case "paragraph_open" | "heading_open":
                text = next(tokens).content
                if marker == "•" and (task := _TASK.match(text)):
                    marker, text = "○" if task[1] == " " else "✓", text[task.end() :]
                heading = 0 if token.tag == "p" else int(token.tag[1])
                body = Prose(text, heading)
            case "fence" | "code_block":
                language = token.info.split()[0] if token.info.strip() else ""
                body = Code(token.content.removesuffix("\n"), language, is_open=_is_open(token))
            case "table_open":
                body = _table(tokens)
            case "hr":
                body = Rule()
        if body is not None:
            yield Block(body, len(numbers), marker, quotes > 0)
            marker = ""


def _is_open(code: Token) -> bool:
    start, end = code.map or (0, 0)
    has_closing_line = end - start > code.content.removesuffix("\n").count("\n") + 2
    return code.type == "fence" and bool(code.content) and not has_closing_line


def _table(tokens: Iterator[Token]) -> Table:
    rows: list[list[Prose]] = []
    alignments: list[Alignment] = []
    while (token := next(tokens)).type != "table_close":
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "th_open":
            style = str(token.attrs.get("style", "left"))
            alignments.append(cast(Alignment, style.removeprefix("text-align:")))
        elif token.type == "inline":
            rows[-1].append(Prose(token.content))
    return Table(tuple(map(tuple, rows)), tuple(alignments))


def inline_spans(prose: Prose, workspace: str = "") -> list[Span]:
    references = {label: {"href": href, "title": ""} for label, href in prose.references}
    tokens = _INLINE.parseInline(prose.source, {"references": references})
    spans = _spans(tokens[0].children or [], Span("", bold=prose.heading > 0), workspace)
    # A character reference can spell a control character.
    return [_inert(span) for span in spans if span.text]


def _inert(span: Span) -> Span:
    return span if span.text.isprintable() else replace(span, text=without_controls(span.text))


def _spans(tokens: Sequence[Token], base: Span, workspace: str) -> Iterator[Span]:
    styles = [base]
    for token in tokens:
        style = styles[-1]
        if token.nesting < 0:
            styles.pop()
        elif token.type == "link_open":
            styles.append(_linked(style, str(token.attrs["href"]), workspace))
        elif token.nesting > 0:
            styles.append(replace(style, **{_STYLES[token.tag]: True}))  # type: ignore[arg-type]
        elif token.type == "image":
            label = f"Image: {token.content}" if token.content else "Image"
            yield replace(_linked(style, str(token.attrs["src"]), workspace), text=f"[{label}]")
        elif token.type == "code_inline":
            yield replace(style, text=token.content, mono=True, surface="selected")
        elif token.type in ("softbreak", "hardbreak"):
            yield replace(style, text="\n")
        else:
            for index, text in enumerate(_BARE_ADDRESS.split(token.content)):
                is_address = index % 2 and not style.link
                yield replace(_linked(style, text, workspace) if is_address else style, text=text)


def _linked(style: Span, href: str, workspace: str) -> Span:
    link = allowed_link(href, workspace)
    return replace(style, color="accent", link=link) if link else style
