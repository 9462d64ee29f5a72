"""An outside carrier's work in the window."""

from tests.carrying.carrier import GRANTS, example
from treadle_engine.contracts import operations


def test_its_run_reads_like_any_other(window, call, until, ledger, ledger_project, screenshot):
    grants = [{"grant": grant} for grant in GRANTS]
    secret = call(operations.CLIENT_ADD, name="planner", grants=grants).secret
    url = until(lambda: call(operations.ENGINE_STATUS).url)
    with example(url, secret, ledger_project.id):
        [thread] = until(lambda: call(operations.THREAD_LIST).items)
        window.open_thread(thread)
        window.send("Round half to even")
        window.see("planner wants to change files")
        screenshot(window.frame, "carried-asking")
        window.click("Allow")
        window.see("It is on the list.")
        until(lambda: window.activity.last)
    assert [change.path for change in window.activity.last.changes] == ["TODO.md"]
    assert (ledger / "TODO.md").read_text() == "- Round half to even\n"

    call(operations.CLIENT_REVOKE, client="planner")
    window.see("Nobody can carry this thread's runs.")
    screenshot(window.frame, "carried-revoked")
    window.click("Go on with one of your agents")
    until(lambda: window.activity.thread.carried_by is None)
