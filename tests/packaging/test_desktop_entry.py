import json
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from tests.packaging.entries import read_entry, words_of
from treadle.cli import desktop_entry
from treadle_engine.contracts.errors import TreadleError


def desktop(word):
    command = [sys.executable, "-m", "treadle", "desktop", word, "--json"]
    return [Path(path) for path in json.loads(subprocess.check_output(command))["files"]]


def test_the_entry_starts_this_install_and_is_removed_without_its_neighbours(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    assert desktop("uninstall") == []
    neighbour = tmp_path / "applications/other.desktop"
    neighbour.parent.mkdir()
    neighbour.touch()

    installed = desktop("install")
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {*installed, neighbour}
    entry = read_entry(tmp_path / "applications/treadle.desktop")
    assert (tmp_path / f"icons/hicolor/scalable/apps/{entry['Icon']}.svg") in installed
    said = subprocess.check_output([*words_of(entry["Exec"]), "--version"], cwd="/", text=True)
    assert said.startswith("treadle ")

    assert desktop("uninstall") == installed
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [neighbour]


@pytest.mark.parametrize("name", ["a b", "100%f", "a=b", 'it\'s "so"', "`$x`\\n", "café;#(~)"])
def test_any_folder_name_survives_the_entry(tmp_path, name):
    program = tmp_path / name / "treadle"
    program.parent.mkdir()
    program.write_text('#!/bin/sh\nprintf "%s|" "$0" "$@"')
    program.chmod(0o755)
    entry = read_entry(desktop_entry.install([str(program), "-P"])[-1])
    assert entry["TryExec"] == str(program)
    assert subprocess.check_output(words_of(entry["Exec"]), text=True) == f"{program}|-P|"


@pytest.mark.parametrize("name", ["a\nExec=b", "caf\udce9"])
def test_a_path_that_no_entry_can_hold_is_refused(home, name):
    with pytest.raises(TreadleError, match="plainer name"):
        desktop_entry.install([f"/opt/{name}/treadle"])
    assert not list(home.rglob("treadle.*"))


@pytest.mark.parametrize("pixels", [48, 256])
def test_each_bitmap_shows_the_drawing(qapp, pixels):
    icons = files("treadle_resources") / "icons"
    drawn = QImage(pixels, pixels, QImage.Format.Format_ARGB32_Premultiplied)
    drawn.fill(0)
    with QPainter(drawn) as painter:
        QSvgRenderer(str(icons / "treadle.svg")).render(painter)
    kept = QImage(str(icons / f"treadle-{pixels}.png")).convertToFormat(drawn.format())
    pairs = zip(bytes(drawn.constBits()), bytes(kept.constBits()), strict=True)
    assert max(abs(one - other) for one, other in pairs) < 32
