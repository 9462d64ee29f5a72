"""Operations on landing."""

from treadle_engine.work.operations.call import Handlers

handles = Handlers()
