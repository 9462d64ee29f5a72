"""The operations of checks."""

from treadle_engine.contracts import checks, environments, evidence, threads
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Page
from treadle_engine.contracts.operations.registry import declare

PROJECT_CONFIG = declare(
    "project.config",
    environments.ShowSource,
    checks.ProjectConfig,
    Needs.USER,
    "Show a project's checks and setup, and whether they are trusted.",
)
PROJECT_TRUST = declare(
    "project.trust",
    checks.TrustProject,
    checks.ProjectConfig,
    Needs.USER,
    "Let a project's checks and setup run, as they read now.",
)
PROJECT_DISTRUST = declare(
    "project.distrust",
    environments.ChangeSource,
    checks.ProjectConfig,
    Needs.USER,
    "Run none of a project's commands any more.",
)
CHECK_SUGGEST = declare(
    "check.suggest",
    environments.ShowSource,
    Page[checks.SuggestedCheck],
    Needs.USER,
    "Suggest checks from a project's files.",
)
CHECK_ADD = declare(
    "check.add",
    checks.AddChecks,
    checks.ProjectConfig,
    Needs.USER,
    "Write checks into a project's .treadle.toml.",
)
CHECK_RUN = declare(
    "check.run",
    checks.RunChecks,
    Page[evidence.Check],
    Needs.PARTICIPANT,
    "Begin to run checks in a thread's workspace.",
)
THREAD_CHECKS = declare(
    "thread.checks",
    threads.ShowThread,
    checks.ThreadChecks,
    Needs.OBSERVER,
    "Show a thread's checks, and whether they still hold.",
)
