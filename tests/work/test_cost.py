"""What a send costs, in things that can be counted. `scripts/bench send relay` has the times."""

import sqlalchemy as sql

from tests.support.repositories import make_repository
from treadle_engine.host.workspaces.git import Git

# Each of these takes many times as long as one in plain SQL.
COMPOSED_STATEMENTS = 20


async def test_a_later_run_starts_four_git_processes_and_composes_few_statements(
    world, monkeypatch
):
    make_repository(world.workspace)
    thread = await world.thread()
    await world.do(thread, "The first turn starts the agent.")
    processes, statements = [], []
    real_run, real_execute = Git.run, sql.Connection.execute

    def run(git, *arguments, **options):
        processes.append(arguments[0])
        return real_run(git, *arguments, **options)

    def execute(connection, statement, *arguments):
        statements.append(statement)
        return real_execute(connection, statement, *arguments)

    monkeypatch.setattr(Git, "run", run)
    monkeypatch.setattr(sql.Connection, "execute", execute)
    assert (await world.do(thread, "Go on.")).status == "succeeded"
    assert sorted(processes) == ["diff-files", "diff-files", "ls-files", "ls-files"]
    assert len(statements) <= COMPOSED_STATEMENTS, "\n\n".join(map(str, statements))
