import pytest
from hypothesis import given
from hypothesis import strategies as st

from treadle.ui.kit.inert import spelled_out, without_escapes
from treadle.ui.kit.lexers import lexers
from treadle.ui.narrative import markdown
from treadle.ui.narrative.code_colors import highlighted
from treadle.ui.narrative.links import allowed_link, destination
from treadle.ui.narrative.rows import Code, Prose, Span
from treadle.ui.narrative.text import PIECE_CHARS, PIECE_LINES, pieces


def read(source):
    """What the reader sees, and where its links lead."""
    spans = [
        span
        for block in markdown.blocks(source)
        for span in markdown.inline_spans(block.body, "/project")
    ]
    return "".join(span.text for span in spans), [span.link for span in spans if span.link]


@pytest.mark.parametrize(
    "source",
    ["<b>bold</b>", '<img src="/etc/logo.png">', "<script>alert(1)</script>", "<!-- hidden -->"],
)
def test_html_stays_text(source):
    assert read(source) == (source, [])


def test_an_image_is_named_and_never_loaded():
    assert read("![logo](/etc/logo.png)") == ("[Image: logo]", [])


@pytest.mark.parametrize(
    "href",
    [
        "app:approve/1",
        "javascript:alert(1)",
        "mailto:a@example.com",
        "file:///etc/passwd",
        "file://server/project/a",
        "//example.com/a",
        "/project-two/a",
        "../a",
        "%2e%2e/a",
        "a%00b",
        "#heading",
    ],
)
def test_other_links_are_only_their_label(href):
    assert read(f"[Allow](<{href}>)") == ("Allow", [])


@pytest.mark.parametrize(
    ("source", "link"),
    [
        ("[a](https://example.com/a?b=1)", "https://example.com/a?b=1"),
        ("See http://localhost:8000.", "http://localhost:8000"),
        ("[a][b]\n\n[b]: https://example.com", "https://example.com"),
        ("[a](main.py:12)", "file:///project/main.py"),
        ("[a](/project/src/main.py#L3)", "file:///project/src/main.py"),
        ("[a](<Ré po/a.md>)", "file:///project/R%C3%A9%20po/a.md"),
    ],
)
def test_web_and_workspace_links_work(source, link):
    assert read(source)[1] == [link]


def test_no_file_is_linked_before_the_workspace_is_known():
    assert allowed_link("/etc/passwd", "") is None


def test_a_link_opens_nothing_that_could_run_or_lies_outside(tmp_path):
    workspace = tmp_path / "workspace"
    workspace.mkdir()
    for name in ("notes.md", "build", "start.desktop", "../outside.md"):
        (workspace / name).write_text("text\n")
    (workspace / "build").chmod(0o755)
    (workspace / "escape.md").symlink_to(tmp_path / "outside.md")

    def opened(name):
        url = destination((workspace / name).as_uri(), str(workspace))
        return url and url.toLocalFile()

    assert opened("notes.md") == str(workspace / "notes.md")
    assert opened("build") == opened("start.desktop") == str(workspace)
    assert opened("escape.md") is None
    assert opened("absent.md") is None


def test_lists_flatten_with_their_markers_and_code():
    found = markdown.blocks("3. one\n   - [x] done\n4. two\n   ```sh\n   ls\n   ```\n\n> said")
    assert [(each.marker, each.depth, each.quoted, each.body) for each in found] == [
        ("3.", 1, False, Prose("one")),
        ("✓", 2, False, Prose("done")),
        ("4.", 1, False, Prose("two")),
        ("", 1, False, Code("ls", "sh")),
        ("", 0, True, Prose("said")),
    ]


BLOCKS = st.sampled_from(
    [
        "word " * 150,
        "# Title",
        "1. one\n1. two\n\n1. three",
        "```py\n" + "x = 1\n\n" * 500 + "```",
        "| a | b |\n|---|---|\n" + "| 1 | 2 |\n" * 40,
        "> quoted\n> more",
        "Title\n=====",
        "    indented",
    ]
)


@given(st.lists(BLOCKS, max_size=20))
def test_parsing_in_stretches_equals_parsing_at_once(parts):
    source = "\n\n".join(parts)
    assert markdown.blocks(source) == markdown._parse(source).blocks


@given(st.text("ab *_`[]()!<>|#-\n~\\:&;1.", max_size=80))
def test_any_markdown_reads(source):
    for block in markdown.blocks(source):
        if isinstance(block.body, Prose):
            assert all(isinstance(span, Span) for span in markdown.inline_spans(block.body))


TEXTS = st.lists(st.sampled_from(["\n", "\n" * 45, "x" * 1500, "word " * 300, "y"])).map("".join)


@given(TEXTS, TEXTS)
def test_pieces_are_small_lose_nothing_and_hold_still_as_text_grows(text, more):
    found = list(pieces(text))
    assert "".join(("" if each.continues else "\n") + each.text for each in found) == f"\n{text}"
    assert all(len(each.text) <= PIECE_CHARS for each in found)
    assert all(each.text.count("\n") < PIECE_LINES for each in found)
    assert list(pieces(text + more))[: len(found) - 1] == found[:-1]


def test_colour_carries_over_from_the_piece_before(until):
    until(lambda: lexers().for_language("python"))
    spans = highlighted(Code('still text"""\nreturn 1', "python", lead='x = """\n'))
    assert spans[0] == Span('still text"""', "syntax_string", mono=True)
    assert Span("return", "syntax_keyword", mono=True) in spans


def test_terminal_output_loses_its_escapes_and_redrawn_lines():
    raw = "\x1b[1;31mred\x1b[0m\r\n\x1b]0;title\x07 10%\r100%\n\x1b(Bdone\x07\x1b[3"
    assert without_escapes(raw) == "red\n100%\ndone"


@pytest.mark.parametrize(
    "character", "\u202e\u2066\u200b\u00a0\u2028\x1b\x00\ufe0f\u3164\U000e0041"
)
def test_hidden_characters_are_spelled_out(character):
    assert spelled_out(f"é项{character}\tb") == f"é项⟨U+{ord(character):04X}⟩\tb"


def test_code_that_streams_is_lexed_on_from_its_last_line_in_the_same_colours(until, monkeypatch):
    lexer = until(lambda: lexers().for_language("python"))
    source = 'def add(a):\n    """Sums.\n\n    return nothing\n    """\n' + "    a += 1  # b\n" * 30
    lexed, lex = [], lexer.get_tokens_unprocessed
    monkeypatch.setattr(lexer, "get_tokens_unprocessed", lambda t: lexed.append(t) or lex(t))
    for end in range(3, len(source), 7):
        [block] = markdown.blocks(f"```python\n{source[:end]}")
        assert block.body.is_open
        spans = highlighted(block.body)
        assert len(lexed[-1]) < 60
    assert spans == highlighted(Code(block.body.source, "python"))
    assert not markdown.blocks(f"```python\n{source}```")[0].body.is_open
