"""Every limit of the engine. The capabilities report lists them all."""

_KIB = 1024
_MIB = 1024 * _KIB

# What a caller may send.
MESSAGE_BYTES = 1 * _MIB
# JSON may spell one byte of a message with six.
REQUEST_BYTES = 8 * _MIB
NAME_CHARS = 200
INSTRUCTIONS_CHARS = 64 * _KIB
QUEUED_RUNS = 100

# What a caller gets back.
PAGE_ITEMS = 500
FEED_WAIT_SECONDS = 60
DIFF_BYTES = 2 * _MIB
INSTRUCTION_FILE_BYTES = 256 * _KIB

# Agents.
AGENT_LINE_BYTES = 64 * _MIB
AGENT_START_SECONDS = 90
LOGIN_SHELL_SECONDS = 20
AGENT_STDERR_CHARS = 4 * _KIB
AGENT_IDLE_SECONDS = 600
IDLE_AGENTS = 4
QUIET_SECONDS = 120
STOP_SECONDS = 10
COALESCE_SECONDS = 0.05
DEFAULT_WORKING_RUNS = 8

# Deliveries.
CLAIM_BATCH = 64
CLAIM_SECONDS = 300

# Snapshots.
SNAPSHOT_FILE_BYTES = 50 * _MIB
SNAPSHOT_NEW_BYTES = 1024 * _MIB
SNAPSHOT_FILES = 200_000
SNAPSHOT_SECONDS = 60
SNAPSHOT_SKIPPED_LISTED = 100
DIFF_SECONDS = 60
GIT_STATUS_SECONDS = 3

# The store.
INLINE_BODY_BYTES = 64 * _KIB
FREE_DISK_BYTES = 256 * _MIB
RESERVE_PER_RUN_BYTES = 1 * _MIB
BALLAST_BYTES = 8 * _MIB
ROLLING_BACKUPS = 3

ENGINE_IDLE_SECONDS = 600


def all_limits() -> dict[str, float]:
    return {
        name.lower(): value
        for name, value in globals().items()
        if name.isupper() and not name.startswith("_")
    }
