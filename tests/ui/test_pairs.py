from PySide6.QtCore import QPoint

from treadle_engine.contracts import operations


def test_a_pair_is_allowed_from_a_projects_menu_and_revoked(
    window, call, ledger_project, tmp_path, screenshot
):
    def pairs():
        return [set(each.names) for each in call(operations.PAIR_LIST).items]

    window.click("Settings")
    window.click("Project pairs")
    window.see("Add a second project to make a pair.")
    assert not window.buttons("Allow this pair")
    window.click("Close")

    for name in ("billing", "R&D <b>site"):
        (tmp_path / name).mkdir()
        site = call(operations.PROJECT_ADD, path=str(tmp_path / name))
    threads = window.bench.sidebar.threads
    window.until(lambda: threads.rows.index_of(site.id).isValid())
    threads.menu_requested.emit(threads.rows.rows[threads.rows.index_of(site.id).row()], QPoint())
    window.choose_from_menu("Pair with another project…")
    window.see("You still approve each message.")
    window.see("Every project is kept apart.")
    window.pick("Second project", "billing")
    window.click("Allow this pair")
    window.see("Each can read and address the other’s threads.")
    assert pairs() == [{"billing", "R&D <b>site"}]

    call(operations.PAIR_ALLOW, projects=[ledger_project.id, site.id])
    window.until(lambda: len(window.buttons("Revoke")) == 2)
    screenshot(window.front(), "pairs")
    buttons = window.buttons("Revoke")
    window.click("Revoke", ["billing" in each.accessibleDescription() for each in buttons].index(1))
    window.until(lambda: len(window.buttons("Revoke")) == 1)
    assert pairs() == [{"ledger-api", "R&D <b>site"}]
