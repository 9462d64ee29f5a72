"""Operations on worktrees."""

from treadle_engine.work.operations.call import Handlers

handles = Handlers()
