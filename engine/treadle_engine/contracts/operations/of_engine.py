"""The operations of the engine itself."""

from treadle_engine.contracts import system
from treadle_engine.contracts.access import Needs
from treadle_engine.contracts.base import Done, Mutation, Request, SavedFile
from treadle_engine.contracts.operations.registry import declare

ENGINE_STATUS = declare(
    "engine.status",
    Request,
    system.EngineStatus,
    Needs.ANYONE,
    "Say which engine this is and how busy it is.",
)
ENGINE_CAPABILITIES = declare(
    "engine.capabilities",
    Request,
    system.Capabilities,
    Needs.ANYONE,
    "List versions, operations and limits.",
)
ENGINE_SHUTDOWN = declare(
    "engine.shutdown",
    Mutation,
    Done,
    Needs.USER,
    "Stop the engine. Live runs end as interrupted.",
)
ENGINE_BACKUP = declare(
    "engine.backup",
    system.MakeBackup,
    SavedFile,
    Needs.USER,
    "Write the store and its blobs to a new file.",
)
FEED_READ = declare(
    "feed.read",
    system.ReadFeed,
    system.FeedPage,
    Needs.ANYONE,
    "Read, or wait for, committed changes.",
)
SETTINGS_SHOW = declare("settings.show", Request, system.Settings, Needs.USER, "Show the settings.")
SETTINGS_UPDATE = declare(
    "settings.update", system.UpdateSettings, system.Settings, Needs.USER, "Change settings."
)
