"""The window. `application` and what it imports stay free of pydantic, so that it paints first."""

import builtins

import PySide6  # noqa: F401

# PySide watches imports for `from __feature__`, which we never use. It would read and keep the
# source of every module that loads after it.
builtins.__import__ = vars(builtins).get("__orig_import__", builtins.__import__)
