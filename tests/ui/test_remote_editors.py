"""What an editor is told, to open a path on another machine."""

import json
from types import SimpleNamespace

import pytest

from treadle.ui.hosts.enrolled import enrolled
from treadle.ui.remote.editors import remote_argument
from treadle.ui.worktrees.opening import open_in_editor
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.contracts.hosts import SshWay


@pytest.mark.parametrize(
    ("destination", "authority"),
    [
        ("box", "box"),
        ("dev@box.example", "dev@box.example"),
        ("ssh://dev@box:2222", "dev@box:2222"),
        ("ssh://box/", "box"),
    ],
)
def test_each_form_of_destination_reaches_both_families(destination, authority):
    way, path, written = (
        SshWay(ssh=destination),
        "/srv/a b#?%/é.v2",
        "/srv/a%20b%23%3F%25/%C3%A9.v2",
    )
    uri = f"vscode-remote://ssh-remote+{authority}{written}"
    assert remote_argument(["/bin/code", "-n"], way, path, is_file=False) == f"--folder-uri={uri}"
    flatpak = ["flatpak", "run", "com.vscodium.codium"]
    assert remote_argument(flatpak, way, path, is_file=True) == f"--file-uri={uri}"
    assert remote_argument(["zeditor"], way, path, is_file=True) == f"ssh://{authority}{written}"
    assert remote_argument(["kate"], way, path, is_file=True) is None


@pytest.mark.parametrize(
    ("destination", "fields", "authority"),
    [
        ("ssh://BuildBox:22", {"hostName": "BuildBox", "port": 22}, "BuildBox:22"),
        ("dev@corp@box", {"hostName": "box", "user": "dev@corp"}, "dev%40corp@box"),
        ("ssh://dev@[::1]:22", {"hostName": "::1", "user": "dev", "port": 22}, "dev@[::1]:22"),
        ("::1", {"hostName": "::1"}, "[::1]"),
    ],
)
def test_a_destination_that_an_address_would_change_is_encoded(destination, fields, authority):
    way = SshWay(ssh=destination)
    argument = remote_argument(["cursor"], way, "/srv", is_file=False)
    assert json.loads(bytes.fromhex(argument.partition("+")[2].removesuffix("/srv"))) == fields
    assert remote_argument(["zed"], way, "/srv", is_file=False) == f"ssh://{authority}/srv"


def test_a_host_with_its_own_ssh_config_is_explained(link, finish, home):
    finish(enrolled(link).load())
    way = SshWay(ssh="box", ssh_config=str(home / "work.conf"))
    enrolled(link).hosts["box"] = SimpleNamespace(way=way)
    with pytest.raises(TreadleError, match=r"Include ~/work\.conf"):
        finish(open_in_editor(link, "box", "/srv"))
