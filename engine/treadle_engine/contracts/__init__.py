"""Models, errors and limits shared by every room. Nothing here does I/O.

Public: the operations in `operations`, each model that their requests and replies hold,
`errors.Code`, `errors.TreadleError` and `operation.Connection`. The rest is private, such as the
host contract in `host` and `host_*`.

Import from the submodules. `errors` and `limits` load no model, so that the command line starts
quickly.
"""
