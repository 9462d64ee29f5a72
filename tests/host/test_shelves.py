import os
import tarfile
from pathlib import Path

import pytest

from tests.support.world import refusal
from treadle_engine.contracts.host import Shelve
from treadle_engine.host.shelves import Shelves


@pytest.fixture
def shelves(tmp_path):
    return Shelves(tmp_path / "shelves")


def request(content, **fields):
    return Shelve(**{"shelf": "t", "attachment": "a", "name": "n"} | fields, content=str(content))


async def test_each_copy_is_fresh_and_the_original_is_never_touched(shelves, tmp_path):
    original = tmp_path / "original"
    original.write_text("kept")
    copy = Path(await shelves.shelve(request(original)))
    copy.write_text("changed by the agent")
    assert Path(await shelves.shelve(request(original))).read_text() == "kept"

    await shelves.clear("t")
    assert not copy.exists() and original.read_text() == "kept"


async def test_a_folder_keeps_its_shape_and_its_programs(shelves, tmp_path):
    source = tmp_path / "source"
    (source / "empty").mkdir(parents=True)
    (source / "run.sh").touch(mode=0o755)
    with tarfile.open(tmp_path / "packed", "w") as archive:
        archive.add(source, arcname=".")
    copy = Path(await shelves.shelve(request(tmp_path / "packed", is_folder=True)))
    assert (copy / "empty").is_dir() and os.access(copy / "run.sh", os.X_OK)


async def test_lost_content_and_bad_names_are_refused(shelves, tmp_path):
    assert (
        await refusal(shelves.shelve(request(tmp_path / "gone")))
    ).code == "attachment_unavailable"
    assert (await refusal(shelves.shelve(request(tmp_path, name="../n")))).code == "invalid"
    assert (await refusal(shelves.clear(""))).code == "invalid"
    assert list(tmp_path.glob("shelves/t/*")) == []
