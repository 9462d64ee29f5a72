import pytest

from treadle_engine.host.agents.codex.shelf_reads import only_reads


@pytest.mark.parametrize(
    ("command", "unasked"),
    [
        ("cat SHELF/a/notes.txt", True),
        ("head -n 20 'SHELF/a/my (1); nötes.txt'", True),
        ("sed -n '1,200p' \"SHELF/a/my notes.txt\"", True),
        ("ls -la SHELF/a", True),
        ("ls -la", False),
        ("cat SHELF/a/notes.txt other.txt", False),
        ("cat SHELF/../other/notes.txt", False),
        ("cat SHELF/link", False),
        ("cat SHELF/a/notes.txt > copy", False),
        ("cat SHELF/a/notes.txt; touch made", False),
        ("cat SHELF/a/notes.txt\ntouch made", False),
        ('cat "SHELF/a/$(touch made)"', False),
        ("cat 'SHELF/a/unclosed", False),
        ("sed -n '1p' -i SHELF/a/notes.txt", False),
        ("sed -n 'w made' SHELF/a/notes.txt", False),
        ("sh SHELF/a/run.sh", False),
    ],
)
def test_only_a_plain_read_of_the_threads_attachments_goes_unasked(tmp_path, command, unasked):
    shelf = tmp_path / "shelf"
    shelf.mkdir()
    (shelf / "link").symlink_to(tmp_path / "elsewhere")
    assert only_reads(command.replace("SHELF", str(shelf)), shelf) is unasked
