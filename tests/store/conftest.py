import pytest

from treadle_engine.store.clock import Clock
from treadle_engine.store.store import Store


@pytest.fixture
def open_store(tmp_path):
    opened = []

    def open_store(migrations=None):
        opened.append(Store(tmp_path, Clock(), migrations))
        return opened[-1]

    yield open_store
    for store in opened:
        store.close()
