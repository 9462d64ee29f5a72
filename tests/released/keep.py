"""Keep this version's surfaces, and a store that it wrote, for later versions to satisfy."""

import json
import sys
import tarfile
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.released.place import run_in_place
from tests.released.surfaces import SURFACES

LEFT_OUT = {"ballast", "engine.log", "login-environment.json", "backups", "hooks"}


def without_clutter(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return None if Path(member.name).name in LEFT_OUT else member


def lines_of(value, depth):
    """JSON with one line for each entry `depth` levels down, so that it is short and greppable."""
    if not (depth and value and isinstance(value, dict | list)):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, list):
        return "[\n" + ",\n".join(lines_of(each, 0) for each in value) + "\n]"
    entries = (f"{json.dumps(key)}: {lines_of(each, depth - 1)}" for key, each in value.items())
    return "{\n" + ",\n".join(entries) + "\n}"


def main():
    folder = Path(__file__).parent / version("treadle")
    if folder.exists():
        sys.exit(f"{folder} is kept already. Raise the version in pyproject.toml first.")
    documents = {name: describe() for name, describe in SURFACES.items()}
    with tempfile.TemporaryDirectory() as scratch:
        documents["store"] = json.loads(run_in_place(scratch, "tests.released.writing"))
        folder.mkdir()
        with tarfile.open(folder / "store.tar.xz", "w:xz") as archive:
            archive.add(Path(scratch, "kept"), "kept", filter=without_clutter)
    depths = {"openapi": 3, "commands": 2, "store": 2}
    for name, document in documents.items():
        (folder / f"{name}.json").write_text(lines_of(document, depths.get(name, 1)) + "\n")
    print(f"Kept {folder}")


if __name__ == "__main__":
    main()
