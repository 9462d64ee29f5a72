"""Models, errors and limits shared by every room. Nothing here does I/O.

Import from the submodules. `errors` and `limits` load no model, so that the command line
starts quickly.
"""
