"""The operations of outside carriers."""

from treadle_engine.contracts import carrying
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done
from treadle_engine.contracts.operations.registry import declare
from treadle_engine.contracts.runs import Run
from treadle_engine.contracts.threads import Thread

CARRIER_NEW_THREAD = declare(
    "carrier.new_thread",
    carrying.NewCarriedThread,
    Thread,
    Needs.CREATE_THREADS,
    "Create a thread whose runs the caller carries.",
)
CARRIER_ASSIGN = declare(
    "carrier.assign",
    carrying.AssignCarrier,
    Thread,
    Needs.USER,
    "Give a thread to a client to carry, or back to an agent that Treadle starts.",
)
CARRIER_ADMIT = declare(
    "carrier.admit",
    carrying.AdmitRun,
    Run,
    Needs.LIFECYCLE,
    "Queue a run that began on the carrier's side.",
)
ATTEMPT_START = declare(
    "attempt.start",
    carrying.StartAttempt,
    carrying.NextAttempt,
    Needs.LIFECYCLE,
    "Get a carried thread's live attempt, or wait until the engine starts the next.",
)
ATTEMPT_CLAIM = declare(
    "attempt.claim",
    carrying.ClaimAttempt,
    carrying.Attempt,
    Needs.CARRY,
    "Claim an attempt's epoch, which fences off whoever had it.",
)
ATTEMPT_START_TURN = declare(
    "attempt.start_turn",
    carrying.StartTurn,
    carrying.Turn,
    Needs.LIFECYCLE,
    "Commit the intent to send, and get the prompt, once.",
)
ATTEMPT_ATTACH_SESSION = declare(
    "attempt.attach_session",
    carrying.AttachSession,
    Done,
    Needs.PARTICIPANT,
    "Store the agent's own session id, for later attempts.",
)
ATTEMPT_OBSERVE = declare(
    "attempt.observe",
    carrying.Observe,
    carrying.Checkpoint,
    Needs.OBSERVE,
    "Commit what the agent did, with the next checkpoint.",
)
ATTEMPT_WAIT = declare(
    "attempt.wait",
    carrying.WaitForOrders,
    carrying.Orders,
    Needs.CARRY,
    "Renew the lease, and wait for a Stop or for the answer to a request.",
)
ATTEMPT_SETTLE = declare(
    "attempt.settle",
    carrying.Settle,
    Run,
    Needs.LIFECYCLE,
    "End the turn. The reply is the run, with its receipt.",
)
