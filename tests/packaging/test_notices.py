"""A part with no licence notice stops the build."""

from importlib import import_module, metadata

import pytest

from tests.packaging.bare import ROOT


@pytest.fixture
def freeze(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    return import_module("freeze")


def test_a_distribution_or_library_without_a_notice_is_refused(freeze, tmp_path):
    info = tmp_path / "mute-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: mute\nVersion: 1.0\n")
    (info / "RECORD").write_text(f"{info.name}/METADATA,,\n")
    with pytest.raises(freeze.BuildError, match=r"mute 1\.0 has no licence notice"):
        freeze.notices.of_distribution(metadata.Distribution.at(info))
    with pytest.raises(freeze.BuildError, match=r"libmute\.so\.1 has no licence notice"):
        freeze.notices.of_system_library(tmp_path / "libmute.so.1")
    with pytest.raises(freeze.BuildError, match="ICU 999 has no licence notice"):
        freeze.notices.of_icu("libicuuc.so.999")


def test_a_file_that_nothing_accounts_for_is_refused(freeze, tmp_path):
    (tmp_path / "libstray.so").touch()
    with pytest.raises(freeze.BuildError, match=r"libstray\.so has no licence notice"):
        freeze.Bundle(tmp_path).write_notices()


def test_a_folder_that_is_no_build_is_not_replaced(freeze, tmp_path):
    (tmp_path / "work.txt").touch()
    with pytest.raises(freeze.BuildError, match="in the way"):
        freeze.build(tmp_path)
    assert (tmp_path / "work.txt").exists()
