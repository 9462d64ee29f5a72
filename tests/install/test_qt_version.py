import sys

from PySide6.QtCore import QObject, Signal

CALLS = 200


class Bell(QObject):
    rang = Signal()


def test_qt_calls_keep_their_references_to_none_and_true(qapp):
    """PySide6 6.12.0 loses one with each call, until Python 3.11 ends in a fatal error."""
    bell = Bell()
    before = sys.getrefcount(None), sys.getrefcount(True)
    for _ in range(CALLS):
        bell.setObjectName("bell")
        bell.rang.emit()
    after = sys.getrefcount(None), sys.getrefcount(True)

    # Other code moves these counts a little. The fault moves them by one for every call.
    assert before[0] - after[0] < CALLS / 2
    assert before[1] - after[1] < CALLS / 2
