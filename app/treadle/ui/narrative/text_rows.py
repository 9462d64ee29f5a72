"""Rows for running text: messages, thoughts, output and diffs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby

from treadle.ui.hosts.wording import path_on
from treadle.ui.kit.inert import without_controls, without_escapes
from treadle.ui.narrative import markdown
from treadle.ui.narrative.intents import CopyCode, CopyItem, ShowWhole
from treadle.ui.narrative.rows import (
    Button,
    Code,
    Line,
    Patch,
    Prose,
    Row,
    Span,
    Table,
    Text,
    boxed,
    indented,
    muted,
)
from treadle.ui.narrative.text import PIECE_CHARS, first_line, pieces, revealed
from treadle.ui.narrative.wording import line_counts
from treadle.ui.wording import counted
from treadle_engine.contracts.evidence import ReportedDiff
from treadle_engine.contracts.narrative import BaseItem

_MARKDOWN_CHARS = 200_000
"""Longer text is shown verbatim, because parsing it would stall the window."""
_BRIEF_LINES = 40
_LINES_SURELY_IN_SIGHT = 12
_LEXED_LEAD_CHARS = 8000
_TABLE_ROWS = 25
_TABLE_COLUMNS = 16
_LIST_GUTTER = 24
_DEEPEST_LIST = 6


def plain_rows(key: str, position: int, span: Span, *, reveal: bool = False) -> list[Row]:
    rows = []
    for index, piece in enumerate(pieces(span.text)):
        part = replace(span, text=piece.text)
        body = Text(revealed(part) if reveal else (part,))
        rows.append(Row(f"{key}/{index}", position, body, continues=piece.continues))
    return rows


def spaced(rows: list[Row], above: int, below: int) -> list[Row]:
    if rows:
        rows[0] = replace(rows[0], above=above)
        rows[-1] = replace(rows[-1], below=below)
    return rows


def length_notice(text: str) -> str:
    """For a text that is decided on. Blank lines can push its start out of sight of the buttons."""
    lines = text.count("\n") + 1
    return counted(lines, "line") if lines > _LINES_SURELY_IN_SIGHT else ""


def output_rows(item: BaseItem, color: str, *, brief: bool) -> list[Row]:
    """A program's output. Where some is left out, that is the middle: the end says how it went."""
    start, end = item.text, item.text_end
    missing = item.text_length - len(start) - len(end)
    if missing <= 0:
        start, end = start + end, ""
    if brief and (end or start.count("\n") > _BRIEF_LINES or len(start) > 2 * PIECE_CHARS):
        end = "\n".join((end or start)[-PIECE_CHARS:].split("\n")[-_BRIEF_LINES // 2 :])
        start = "\n".join(start[:PIECE_CHARS].split("\n")[: _BRIEF_LINES // 4])
    elif end:
        end = end.partition("\n")[2] or end

    def rows(name: str, text: str) -> list[Row]:
        shown = without_escapes(text).rstrip("\n")
        span = Span(shown, color, mono=True)
        return plain_rows(f"{item.id}/{name}", item.position, span) if shown else []

    notice = cut_notice(item, shown=len(start) + len(end))
    return spaced(rows("output", start) + notice + rows("end", end), 4, 4)


def cut_notice(item: BaseItem, shown: int | None = None) -> list[Row]:
    """Says how much of the item's text is left out, and offers it."""
    if (missing := item.text_length - (len(item.text) if shown is None else shown)) <= 0:
        return []
    buttons = (
        Button("Show all", ShowWhole(item.id), "link"),
        Button("Copy all", CopyItem(item.id), "link"),
    )
    notice = Line((muted(f"{counted(missing, 'character')} not shown"),))
    return [
        Row(
            f"{item.id}/cut",
            item.position,
            notice,
            above=4,
            below=4,
            buttons=buttons,
            decoration=True,
        )
    ]


def markdown_blocks(text: str) -> list[markdown.Block]:
    return markdown.blocks(without_controls(text))


def markdown_rows(item: BaseItem) -> list[Row]:
    return markdown_text_rows(item.id, item.position, item.text)


def markdown_text_rows(key: str, position: int, text: str) -> list[Row]:
    if len(text) > _MARKDOWN_CHARS:
        return plain_rows(key, position, Span(without_controls(text)))
    rows: list[Row] = []
    numbered = enumerate(markdown_blocks(text))
    for quoted, neighbours in groupby(numbered, key=lambda pair: pair[1].quoted):
        part: list[Row] = []
        for index, block in neighbours:
            is_small = isinstance(block.body, Prose | Code) and len(block.body.source) < PIECE_CHARS
            build = _kept_block_rows if is_small else _block_rows
            part += build(key, position, index, block)
        rows += boxed("quote", part) if quoted else part
    return rows


def _block_rows(item: str, position: int, index: int, block: markdown.Block) -> list[Row]:
    key, body = f"{item}/{index}", block.body
    depth = min(block.depth, _DEEPEST_LIST)
    if isinstance(body, Code):
        code = _code_rows(key, position, body, CopyCode(item, index))
        return indented(code, depth * _LIST_GUTTER)
    if isinstance(body, Table):
        rows = spaced(list(_table_rows(key, position, body)), 6, 6)
    elif isinstance(body, Prose):
        rows = _prose_rows(key, position, body)
        above, below = (12, 2) if body.heading else (2, 2) if depth else (6, 4)
        spaced(rows, above, below)
    else:
        rows = [Row(f"{key}/0", position, body, above=8, below=8)]
    if depth:
        rows = [
            replace(row, indent=(depth - 1) * _LIST_GUTTER, gutter=_LIST_GUTTER) for row in rows
        ]
        rows[0] = replace(rows[0], marker=muted(block.marker) if block.marker else None)
    return rows


# A long reply is told again for every chunk, and nearly all its blocks are as they were.
_kept_block_rows = lru_cache(maxsize=2048)(_block_rows)


def _prose_rows(key: str, position: int, prose: Prose) -> list[Row]:
    return [
        Row(f"{key}/{index}", position, replace(prose, source=text), continues=continues)
        for index, (_, text, continues) in enumerate(pieces(prose.source))
    ]


def _table_rows(key: str, position: int, table: Table) -> Iterator[Row]:
    header, *lines = table.cells
    cells = (cell for line in table.cells for cell in line)
    if len(header) > _TABLE_COLUMNS or any(len(cell.source) > PIECE_CHARS for cell in cells):
        text = "\n".join(" | ".join(cell.source for cell in line) for line in table.cells)
        yield from plain_rows(key, position, Span(text, mono=True))
        return
    for start in range(0, max(1, len(lines)), _TABLE_ROWS):
        part = replace(
            table, cells=(header, *lines[start : start + _TABLE_ROWS]), goes_on=start > 0
        )
        yield Row(f"{key}/{start}", position, part, above=8)


def _code_rows(key: str, position: int, code: Code, copy: CopyCode) -> list[Row]:
    title = Line((Span(first_line(code.language) or "text", "muted", elides=True),))
    button = Button("Copy", copy, "quiet")
    rows = [Row(f"{key}/title", position, title, buttons=(button,), decoration=True)]
    for index, (start, text, continues) in enumerate(pieces(code.source)):
        lead = code.source[:start] if start <= _LEXED_LEAD_CHARS else ""
        is_open = code.is_open and start + len(text) == len(code.source)
        piece = Code(text, code.language, lead, is_open)
        rows.append(Row(f"{key}/{index}", position, piece, continues=continues))
    rows[-1] = replace(rows[-1], below=4)
    return boxed("panel", rows)


def diff_rows(key: str, position: int, diffs: Sequence[ReportedDiff], host: str) -> list[list[Row]]:
    """For each file, its name and its whole patch."""
    files = []
    for number, diff in enumerate(diffs):
        status = {"added": "  new", "modified": "", "deleted": "  deleted"}[diff.status]
        name = revealed(Span(path_on(host, diff.path[: 2 * PIECE_CHARS]), bold=True))
        title = Text((*name, muted(status), *line_counts(diff.added, diff.removed)))
        rows = [Row(f"{key}/{number}/title", position, title, above=4, below=4)]
        rows += _patch_rows(f"{key}/{number}", position, diff.patch)
        rows[-1] = replace(rows[-1], below=4)
        files.append(rows)
    return files


def _patch_rows(key: str, position: int, patch: str) -> Iterator[Row]:
    if not patch:
        return
    sign = ""
    for index, piece in enumerate(pieces(patch.removesuffix("\n"))):
        lines = []
        for number, line in enumerate(piece.text.split("\n")):
            if number or not piece.continues:
                sign = line[:1]
            color = "muted" if sign in ("@", "\\") else "text"
            lines.append((sign, revealed(Span(line, color, mono=True))))
        yield Row(f"{key}/{index}", position, Patch(tuple(lines)), continues=piece.continues)
