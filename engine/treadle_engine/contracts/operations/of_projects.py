"""The operations of projects."""

from treadle_engine.contracts import projects
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Page, PageRequest
from treadle_engine.contracts.operations.registry import declare

PROJECT_ADD = declare(
    "project.add",
    projects.AddProject,
    projects.Project,
    Needs.CREATE_THREADS,
    "Make a folder a project, or return the one it is.",
)
PROJECT_LIST = declare(
    "project.list",
    PageRequest,
    Page[projects.Project],
    Needs.ANYONE,
    "List projects, oldest first.",
)
PROJECT_SHOW = declare(
    "project.show", projects.ShowProject, projects.Project, Needs.ANYONE, "Show a project."
)
PROJECT_UPDATE = declare(
    "project.update",
    projects.UpdateProject,
    projects.Project,
    Needs.USER,
    "Rename a project or set its instructions.",
)
PROJECT_RELOCATE = declare(
    "project.relocate",
    projects.RelocateProject,
    projects.Project,
    Needs.USER,
    "Point a project at the folder it moved to.",
)
