"""Text on its way to the terminal."""

import io
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from treadle.cli import transcript
from treadle.cli.terminal import Screen, red

OUTPUT = "\x1b[1;31mred\x1b[0m\r\n\x1b]0;title\x07half\rwhole\n"


@given(st.text(st.characters(max_codepoint=0x100)))
def test_no_control_character_gets_through(text):
    written = io.StringIO()
    Screen(written).write(text, red(text))
    controls = {char for char in written.getvalue() if unicodedata.category(char) == "Cc"}
    assert controls <= {"\n", "\t"}


def test_columns_line_up_around_wide_text_and_newlines():
    written = io.StringIO()
    Screen(written).table(["Name", "Size"], [["日本語", "1"], ["a\nb", "2"]])
    assert written.getvalue().splitlines() == ["Name    Size", "日本語  1", "a\\nb    2"]


@pytest.mark.parametrize("step", [1, 2, 5, len(OUTPUT)])
def test_streamed_output_reads_the_same_wherever_it_was_split(monkeypatch, step):
    written = io.StringIO()
    monkeypatch.setattr(transcript, "out", Screen(written))
    shown = transcript.Transcript("thread", live=True)
    for end in range(0, len(OUTPUT) + step, step):
        text = {"text": OUTPUT[:end], "text_length": len(OUTPUT[:end])}
        shown.show({"kind": "message", "role": "agent", "id": "one", **text})
    assert written.getvalue() == "red\nhalf\nwhole\n"
