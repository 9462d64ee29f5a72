import pytest

from treadle_engine.contracts import limits
from treadle_engine.contracts.errors import TreadleError
from treadle_engine.delivery import deliveries
from treadle_engine.delivery.deliveries import Content
from treadle_engine.store.tables import DELIVERIES


@pytest.fixture
async def delivery(world):
    thread = await world.thread("shell")
    with world.store.transaction() as tx:
        return deliveries.commit_message(
            tx, thread, Content("hi"), kind="steer", sender="user", run="r"
        ).id


async def test_a_claim_can_be_released_only_before_its_intent(world, delivery):
    with world.store.transaction() as tx:
        deliveries.claim(tx, [delivery])
        with pytest.raises(TreadleError, match="claimed cannot become claimed"):
            deliveries.claim(tx, [delivery])
        deliveries.move(tx, delivery, "pending")
        with pytest.raises(TreadleError, match="claim has ended"):
            deliveries.commit_intent(tx, delivery)
        deliveries.claim(tx, [delivery])
        deliveries.commit_intent(tx, delivery)
        with pytest.raises(TreadleError, match="dispatching cannot become pending"):
            deliveries.move(tx, delivery, "pending")


def test_no_state_after_the_intent_leads_back_to_sending():
    reached = {"dispatching"}
    for _ in deliveries.MOVES:
        reached |= {to for state in reached for to in deliveries.MOVES.get(state, ())}
    assert "uncertain" in reached and not reached & {"pending", "claimed"}


async def test_a_claim_of_an_earlier_incarnation_is_refused(world, delivery):
    with world.store.transaction() as tx:
        deliveries.claim(tx, [delivery])
    await world.restart()
    with world.store.transaction() as tx, pytest.raises(TreadleError, match="earlier engine"):
        deliveries.commit_intent(tx, delivery)
    with world.store.transaction() as tx:
        deliveries.move(tx, delivery, "cancelled")


async def test_a_claim_runs_out_in_awake_time_alone(world, delivery):
    def state_after_a_sweep():
        with world.store.transaction() as tx:
            deliveries.expire_claims(tx)
            return tx.get(DELIVERIES, delivery).state

    with world.store.transaction() as tx:
        deliveries.claim(tx, [delivery])
    world.clock.sleep_machine(10 * limits.CLAIM_SECONDS)
    assert state_after_a_sweep() == "claimed"
    world.clock.pass_awake(limits.CLAIM_SECONDS)
    assert state_after_a_sweep() == "uncertain"


async def test_a_batch_is_bounded_and_a_recipient_is_verified(world, delivery):
    with world.store.transaction() as tx:
        with pytest.raises(TreadleError, match="at most 64"):
            deliveries.claim(tx, [delivery] * (limits.CLAIM_BATCH + 1))
        with pytest.raises(TreadleError, match="no thread"):
            deliveries.commit_message(
                tx, "nobody", Content("hi"), kind="run", sender="user", run="r"
            )
