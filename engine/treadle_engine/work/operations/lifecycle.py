"""Operations on lifecycle."""

from treadle_engine.work.operations.call import Handlers

handles = Handlers()
