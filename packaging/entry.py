"""Where the frozen program starts. It loads nothing that a helper would have to wait for."""

import os
import sys


def restore_environment() -> None:
    """Undo what PyInstaller did, so that every child gets the user's environment.

    The dynamic loader has read the library path by now, and keeps it for this process.
    """
    # The kernel's copy still has what PyInstaller's Python code removed, such as VIRTUAL_ENV.
    with open("/proc/self/environ", "rb") as original:  # noqa: PTH123
        entries = [os.fsdecode(entry).partition("=") for entry in original.read().split(b"\0")]
    env = {name: value for name, _, value in entries if name and not name.startswith("_PYI_")}

    # The launcher put the bundle before the user's own path, and kept a copy of that.
    ours, users = env.pop("LD_LIBRARY_PATH"), env.get("LD_LIBRARY_PATH_ORIG")
    if users is not None and ours == f"{sys.prefix}:{users}":
        env["LD_LIBRARY_PATH"] = env.pop("LD_LIBRARY_PATH_ORIG")
    os.environ.clear()
    os.environ.update(env)


def main() -> int:
    restore_environment()
    match sys.argv:
        case [_, "--helper", module, *_]:
            from runpy import run_module

            del sys.argv[1:3]
            run_module(f"treadle_engine.host.{module}", run_name="__main__")
            return 0
    from treadle.__main__ import main as run_treadle

    return run_treadle()


if __name__ == "__main__":
    sys.exit(main())
