"""The parts of the window that load when they are first named, so that a start does not wait.

Write `on_demand.NAME` where it is used. Each name is here twice, for mypy and for the program.
"""

# mypy: implicit-reexport
# ruff: noqa: F401
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from treadle.ui.attachments.viewer import show_attachment
    from treadle.ui.checks.trust import ask_to_trust
    from treadle.ui.commands.shortcuts import show_shortcuts
    from treadle.ui.evidence.pane import EvidencePane
    from treadle.ui.evidence.revert import ask_to_revert
    from treadle.ui.foreign.page import ForeignPage
    from treadle.ui.hosts.enrolling import ask_for_host
    from treadle.ui.hosts.fixes import apply_host_fix
    from treadle.ui.hosts.sheet import open_host
    from treadle.ui.hosts.sources import SourcesSheet, ask_for_remote_project
    from treadle.ui.narrative.proposal_sheet import ProposalSheet
    from treadle.ui.palette.view import Palette
    from treadle.ui.preflight.add_agent import ask_for_agent
    from treadle.ui.preflight.fixes import apply_fix, call_fix
    from treadle.ui.preflight.instructions import edit_project_instructions, explain_instructions
    from treadle.ui.preflight.route_form import ask_for_route
    from treadle.ui.race.comparison import ComparisonSheet
    from treadle.ui.race.starting import ask_to_race
    from treadle.ui.relay.sheet import ask_to_send
    from treadle.ui.remote.choosing import offer_hosts
    from treadle.ui.settings.sheet import SettingsSheet
    from treadle.ui.sharing.inbox import InboxSheet
    from treadle.ui.sharing.members import MembersSheet
    from treadle.ui.sharing.writing import ask_for_reply
    from treadle.ui.sidebar.archived import ArchivedSheet
    from treadle.ui.thread.deleting import ask_to_delete_project, ask_to_delete_thread
    from treadle.ui.welcome import Welcome
    from treadle.ui.worktrees.choosing import WorkspaceChooser
    from treadle.ui.worktrees.listing import WorktreesSheet
else:

    def __getattr__(name):
        if name not in MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"treadle.ui.{MODULES[name]}"), name)


MODULES = {
    "show_attachment": "attachments.viewer",
    "ask_to_trust": "checks.trust",
    "show_shortcuts": "commands.shortcuts",
    "EvidencePane": "evidence.pane",
    "ask_to_revert": "evidence.revert",
    "ForeignPage": "foreign.page",
    "ask_for_host": "hosts.enrolling",
    "apply_host_fix": "hosts.fixes",
    "open_host": "hosts.sheet",
    "SourcesSheet": "hosts.sources",
    "ask_for_remote_project": "hosts.sources",
    "ProposalSheet": "narrative.proposal_sheet",
    "Palette": "palette.view",
    "ask_for_agent": "preflight.add_agent",
    "apply_fix": "preflight.fixes",
    "call_fix": "preflight.fixes",
    "ask_for_route": "preflight.route_form",
    "edit_project_instructions": "preflight.instructions",
    "explain_instructions": "preflight.instructions",
    "ComparisonSheet": "race.comparison",
    "ask_to_race": "race.starting",
    "ask_to_send": "relay.sheet",
    "offer_hosts": "remote.choosing",
    "SettingsSheet": "settings.sheet",
    "InboxSheet": "sharing.inbox",
    "MembersSheet": "sharing.members",
    "ask_for_reply": "sharing.writing",
    "ArchivedSheet": "sidebar.archived",
    "ask_to_delete_project": "thread.deleting",
    "ask_to_delete_thread": "thread.deleting",
    "Welcome": "welcome",
    "WorkspaceChooser": "worktrees.choosing",
    "WorktreesSheet": "worktrees.listing",
}
