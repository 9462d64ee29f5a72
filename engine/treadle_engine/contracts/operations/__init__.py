"""Every operation of the engine, each declared once, in the module of its area."""

# ruff: noqa: F403
from treadle_engine.contracts.operations.of_agents import *
from treadle_engine.contracts.operations.of_carrying import *
from treadle_engine.contracts.operations.of_checks import *
from treadle_engine.contracts.operations.of_clients import *
from treadle_engine.contracts.operations.of_engine import *
from treadle_engine.contracts.operations.of_health import *
from treadle_engine.contracts.operations.of_hosts import *
from treadle_engine.contracts.operations.of_inbox import *
from treadle_engine.contracts.operations.of_landing import *
from treadle_engine.contracts.operations.of_lifecycle import *
from treadle_engine.contracts.operations.of_lineage import *
from treadle_engine.contracts.operations.of_mail import *
from treadle_engine.contracts.operations.of_nodes import *
from treadle_engine.contracts.operations.of_projects import *
from treadle_engine.contracts.operations.of_reading import *
from treadle_engine.contracts.operations.of_relay import *
from treadle_engine.contracts.operations.of_review import *
from treadle_engine.contracts.operations.of_runs import *
from treadle_engine.contracts.operations.of_terminals import *
from treadle_engine.contracts.operations.of_threads import *
from treadle_engine.contracts.operations.of_worktrees import *
from treadle_engine.contracts.operations.registry import OPERATIONS as OPERATIONS
from treadle_engine.contracts.operations.registry import find_operation as find_operation
