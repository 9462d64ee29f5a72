"""The words and fixes of every blocker and warning."""

from treadle_engine.contracts import operations
from treadle_engine.contracts.base import LOCAL_HOST, Authority, Problem
from treadle_engine.contracts.errors import Code, TreadleError
from treadle_engine.contracts.operation import AnyOperation
from treadle_engine.contracts.preflight import Finding, Fix, FixKind
from treadle_engine.store.store import Store
from treadle_engine.store.tables import ThreadRow
from treadle_engine.work.known_agent import KnownAgent
from treadle_engine.work.reach import host_option, on_host

CHECK_AGAIN = Fix(kind="recheck", label="Check again")


def call_fix(label: str, operation: AnyOperation, command: str, **request: str) -> Fix:
    return Fix(kind="call", label=label, command=command, operation=operation.name, request=request)


def blocked(blockers: list[Finding], opening: str = "Nothing was sent.") -> TreadleError:
    message = " ".join([opening, *(blocker.message for blocker in blockers)])
    return TreadleError(Code.BLOCKED, message, [each.model_dump(mode="json") for each in blockers])


def agent_command(verb: str, agent: KnownAgent) -> str:
    return f"treadle agent {verb} {agent.name}{host_option(agent.host)}"


def _agent_call(label: str, operation: AnyOperation, verb: str, agent: KnownAgent) -> Fix:
    where = {} if agent.host == LOCAL_HOST else {"host": agent.host}
    return call_fix(label, operation, agent_command(verb, agent), agent=agent.name, **where)


def _agent_dialog(kind: FixKind, label: str, verb: str, agent: KnownAgent) -> Fix:
    command = agent_command(verb, agent)
    return Fix(kind=kind, label=label, command=command, subject=agent.name, host=agent.host)


def _revalidate(label: str, agent: KnownAgent) -> Fix:
    return _agent_call(label, operations.AGENT_REVALIDATE, "revalidate", agent)


def _fork_foreign(locator: str) -> Fix:
    return call_fix("Fork", operations.RELAY_FORK, f"treadle relay fork {locator}", locator=locator)


def _start_anew(thread: ThreadRow) -> Fix:
    """A fresh session would part a stand-in from the thread that it stands for."""
    if thread.stands_for:
        return _fork_foreign(thread.stands_for)
    command = f"treadle thread fresh-session {thread.id}"
    return Fix(kind="fresh_session", label="Start a fresh session", command=command)


def use_instead(agent: KnownAgent, thread: ThreadRow) -> Fix:
    command = f"treadle thread set {thread.id} --agent {agent.name}"
    label = f"Use {agent.title}"
    return call_fix(label, operations.THREAD_UPDATE, command, thread=thread.id, agent=agent.name)


def agent_missing(agent: KnownAgent) -> Finding:
    fix, package, there = CHECK_AGAIN, agent.profile.package, on_host(agent.host)
    if agent.failure:
        message = f"{agent.title} does not start{there}. {agent.failure}"
    elif not agent.launch.command:
        message = (
            f"The agent {agent.name} was removed{there}. Add it again to go on with this thread."
        )
        command = f"{agent_command('add', agent)} --protocol PROTOCOL -- COMMAND"
        fix = fix.model_copy(update={"command": command})
    elif package and agent.origin == "catalogue":
        message = f"{agent.title} is not installed{there}."
        fix = _agent_dialog("install", "Install", "install", agent)
    else:
        message = (
            f"The program of {agent.title}, “{agent.launch.command[0]}”, was not found{there}."
        )
    return Finding(code=Code.AGENT_MISSING, message=message, fix=fix)


def agent_disabled(agent: KnownAgent) -> Finding:
    return Finding(
        code=Code.AGENT_DISABLED,
        message=f"{agent.title} is installed{on_host(agent.host)}, but not enabled.",
        fix=_agent_call("Enable", operations.AGENT_ENABLE, "enable", agent),
    )


def sign_in_required(agent: KnownAgent) -> Finding:
    fix = CHECK_AGAIN
    if agent.sign_in_command():
        fix = _agent_dialog("sign_in", "Sign in", "sign-in", agent)
    message = f"{agent.title} is not signed in{on_host(agent.host)}."
    return Finding(code=Code.SIGN_IN_REQUIRED, message=message, fix=fix)


def capability_changed(agent: KnownAgent) -> Finding:
    return Finding(
        code=Code.CAPABILITY_CHANGED,
        message=f"{agent.title} has changed since you enabled it, and no longer offers "
        f"{', '.join(agent.lost_methods())}.",
        fix=_revalidate("Use it as it is", agent),
    )


def relay_refused(agent: KnownAgent, message: str) -> Finding:
    return Finding(code=Code.CAPABILITY_CHANGED, message=message, fix=_revalidate("Accept", agent))


def open_elsewhere(agent: KnownAgent, locator: str) -> Finding:
    return Finding(
        code=Code.OPEN_ELSEWHERE,
        message=f"This thread is open in another {agent.title}. Close it there, or fork it.",
        fix=Fix(kind="recheck", label="Retry"),
        other_fixes=[_fork_foreign(locator)] if agent.can("fork") else [],
    )


def confirm_closed(agent_title: str, locator: str) -> Finding:
    command = f"treadle relay confirm-closed {locator}"
    return Finding(
        code=Code.CONFIRM_CLOSED,
        message=f"{agent_title} cannot tell whether this thread is open elsewhere. "
        "Close it in any other client, then confirm that.",
        fix=call_fix("It is closed", operations.RELAY_CONFIRM_CLOSED, command, locator=locator),
    )


def version_changed(agent: KnownAgent, old: str, new: str) -> Finding:
    return Finding(
        code=Code.VERSION_CHANGED,
        message=f"{agent.title} went from {old} to {new} since you enabled it.",
        fix=_revalidate("Accept", agent),
    )


def model_unsupported(message: str, thread: ThreadRow) -> Finding:
    return from_obstacle(Problem(code=Code.MODEL_UNSUPPORTED, message=message), thread)


def authority_unsupported(agent: KnownAgent, thread: ThreadRow, authority: Authority) -> Finding:
    message = f"{agent.title} cannot be held to the authority “{authority}”."
    return from_obstacle(Problem(code=Code.AUTHORITY_UNSUPPORTED, message=message), thread)


def from_obstacle(obstacle: Problem, thread: ThreadRow) -> Finding:
    """A blocker that may show only when the agent's session is opened."""
    retry = call_fix(
        "Retry" if thread.stands_for else "Try again",
        operations.THREAD_RESUME,
        f"treadle thread resume {thread.id}",
        thread=thread.id,
    )
    fresh = _start_anew(thread)
    set_thread = f"treadle thread set {thread.id}"
    fixes: dict[str, list[Fix]] = {
        Code.CONTEXT_LOST: [retry] if thread.stands_for else [fresh, retry],
        Code.OPEN_ELSEWHERE: [retry, fresh],
        Code.MODEL_UNSUPPORTED: [
            Fix(kind="choose_model", label="Choose a model", command=f"{set_thread} --model MODEL")
        ],
        Code.AUTHORITY_UNSUPPORTED: [
            Fix(
                kind="choose_authority",
                label="Choose an authority",
                command=f"{set_thread} --authority AUTHORITY",
            )
        ],
    }
    fix, *others = fixes[obstacle.code]
    return Finding(code=obstacle.code, message=obstacle.message, fix=fix, other_fixes=others)


def workspace_missing(path: str, project: str, host: str) -> Finding:
    command = f"treadle project relocate {project} FOLDER{host_option(host)}"
    return Finding(
        code=Code.WORKSPACE_MISSING,
        message=f"The folder {path}{on_host(host)} is gone.",
        fix=Fix(kind="choose_folder", label="Find the folder", command=command, host=host),
        other_fixes=[CHECK_AGAIN],
    )


def link_lost(host: str) -> Finding:
    """For an outage that ended, or was not yet noticed, when its cause was looked up."""
    message = f"The link to {host} was lost."
    return Finding(code=Code.HOST_OFFLINE, message=message, fix=CHECK_AGAIN)


def route_loopback(route: str, url: str, host: str) -> Finding:
    message = (
        f"The route “{route}” points at {url}. "
        f"This thread's agent runs on {host}, so that means {host} and not this machine."
    )
    return Finding(code=Code.ROUTE_LOOPBACK, message=message)


def disk_low(folder: str, shortfall: int) -> Finding:
    mebibytes = -(-shortfall // 2**20)
    message = f"The disk that holds {folder} is nearly full. Free at least {mebibytes} MiB."
    return Finding(code=Code.DISK_LOW, message=message, fix=CHECK_AGAIN)


def require_disk_room(store: Store) -> None:
    if shortfall := store.disk.shortfall(0):
        raise TreadleError(Code.DISK_LOW, disk_low(str(store.home), shortfall).message)


def could_not_start(problem: Problem) -> Finding:
    return Finding(code=problem.code, message=problem.message, fix=CHECK_AGAIN)


def authority_pending(held: Authority, thread: ThreadRow) -> Finding:
    stop = call_fix(
        "Stop it", operations.THREAD_STOP, f"treadle thread stop {thread.id}", thread=thread.id
    )
    message = f"The run that is at work keeps the authority “{held}” until it ends."
    return Finding(code=Code.AUTHORITY_PENDING, message=message, fix=stop)


def workspace_shared(titles: list[str], thread: ThreadRow) -> Finding:
    command = f"treadle thread workspace {thread.id} --worktree"
    fix = None if thread.runs else Fix(kind="choose_workspace", label="Work apart", command=command)
    others = f"“{titles[0]}” is" if len(titles) == 1 else f"{len(titles)} other threads are"
    return Finding(
        code=Code.WORKSPACE_SHARED, message=f"{others} at work in the same folder.", fix=fix
    )


def workspace_dirty() -> Finding:
    return Finding(code=Code.WORKSPACE_DIRTY, message="The folder has uncommitted changes.")


def context_low(percent: float, thread: ThreadRow) -> Finding:
    message = f"The agent's context is {percent:.0f}% full."
    fix = None if thread.stands_for else _start_anew(thread)
    return Finding(code=Code.CONTEXT_LOW, message=message, fix=fix)


def quota_low(percent: float) -> Finding:
    return Finding(code=Code.QUOTA_LOW, message=f"{percent:.0f}% of the agent's quota is spent.")
