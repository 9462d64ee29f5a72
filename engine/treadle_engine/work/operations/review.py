"""Operations on review."""

from treadle_engine.work.operations.call import Handlers

handles = Handlers()
