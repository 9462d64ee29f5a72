"""The pinned real agents, each set up in a scratch HOME to talk to the scripted model server.

    agent = Codex(home, model_server.url)
    prompt = "tidy up " + script(*agent.edit_file(path, "old", "new"), {"text": "Done."})

Nothing here decides what an agent may do unasked. That is Treadle's job.
"""

import json
import os
import shlex
from abc import ABC, abstractmethod
from pathlib import Path

AGENT_PROGRAMS = Path(__file__).resolve().parents[2] / ".cache/agents/bin"
MADE_UP_KEY = "made-up-key"


def is_isolated():
    return "TREADLE_TESTS_ISOLATED" in os.environ


def prepare_home(home, path):
    """Make `home` a HOME whose programs come from `path`, and return the variables for it."""
    # A login shell takes the machine's PATH from /etc/profile, then reads this.
    _write(home / ".profile", f"export PATH={shlex.quote(path)}\n")
    return {
        "HOME": str(home),
        "PATH": path,
        "XDG_CACHE_HOME": str(home / ".cache"),
        "XDG_CONFIG_HOME": str(home / ".config"),
        "XDG_DATA_HOME": str(home / ".local/share"),
        "XDG_STATE_HOME": str(home / ".local/state"),
    }


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


class RealAgent(ABC):
    """`env` is the whole environment for the agent, or for a Treadle that is to find it.

    Several agents can share a HOME: merge their `env`.
    """

    name: str
    protocol: str
    arguments: tuple[str, ...]
    route_api: str
    route_model: str
    tool_prefix: str

    def __init__(self, home, model_url, *, signed_in=True):
        if not is_isolated():
            raise RuntimeError("Real agents run only under scripts/test or scripts/isolated.")
        self.home = Path(home)
        self.model_url = model_url
        self.command = [str(AGENT_PROGRAMS / self.name), *self.arguments]
        path = f"{AGENT_PROGRAMS}:{os.environ['PATH']}"
        self.env = os.environ | prepare_home(self.home, path) | self._variables()
        self._configure(signed_in)

    def sign_in(self):
        """Changes only files, which the agent reads when its process starts."""
        self._configure(signed_in=True)

    def sign_out(self):
        self._configure(signed_in=False)

    def call_tool(self, tool, **arguments):
        """The script steps that make the agent call one of Treadle's four tools."""
        return [{"call": self.tool_prefix + tool, "args": arguments}]

    @abstractmethod
    def run_command(self, command):
        """The script steps that make the agent run a shell command."""

    @abstractmethod
    def read_file(self, path):
        """The script steps that make the agent read a file in its usual way."""

    @abstractmethod
    def edit_file(self, path, old, new):
        """The script steps that replace `old`, which must be whole lines, in an existing file."""

    @abstractmethod
    def _variables(self): ...

    @abstractmethod
    def _configure(self, signed_in): ...


CODEX_CONFIG = """\
model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
web_search = "disabled"
cli_auth_credentials_store = "file"
analytics.enabled = false
feedback.enabled = false
otel.exporter = "none"
otel.metrics_exporter = "none"
features.plugins = false
features.remote_plugin = false
features.apps = false

[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
{credentials}
"""


class Codex(RealAgent):
    name = "codex"
    protocol = "codex"
    arguments = ("app-server",)
    route_api = "openai-responses"
    route_model = "gpt-5.5"
    tool_prefix = ""

    def read_file(self, path):
        return self.run_command(shlex.join(["cat", str(path)]))

    def run_command(self, command):
        return [{"call": "exec_command", "args": {"cmd": command}}]

    def edit_file(self, path, old, new):
        patch = [
            "*** Begin Patch",
            f"*** Update File: {path}",
            "@@",
            *(f"-{line}" for line in old.splitlines()),
            *(f"+{line}" for line in new.splitlines()),
            "*** End Patch",
        ]
        return [{"call": "apply_patch", "input": "\n".join(patch) + "\n"}]

    def _variables(self):
        return {"SCRIPTED_KEY": MADE_UP_KEY}

    def _configure(self, signed_in):
        # Codex calls itself signed out only when the provider wants an account and it has none.
        credentials = 'env_key = "SCRIPTED_KEY"' if signed_in else "requires_openai_auth = true"
        config = CODEX_CONFIG.format(url=self.model_url, credentials=credentials)
        _write(self.home / ".codex/config.toml", config)


class Gemini(RealAgent):
    name = "gemini"
    protocol = "acp"
    arguments = ("--acp",)
    route_api = "gemini"
    route_model = "gemini-2.5-pro"
    tool_prefix = "mcp_treadle_"

    def read_file(self, path):
        return [{"call": "read_file", "args": {"file_path": str(path)}}]

    def run_command(self, command):
        return [{"call": "run_shell_command", "args": {"command": command}}]

    def edit_file(self, path, old, new):
        change = {"old_string": old, "new_string": new, "instruction": "Make the edit"}
        return [{"call": "replace", "args": {"file_path": str(path), **change}}]

    def _variables(self):
        return {
            "GOOGLE_GEMINI_BASE_URL": self.model_url,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            # Its launcher, which starts it a second time, adds half to each start.
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "NODE_COMPILE_CACHE": str(AGENT_PROGRAMS.with_name("compiled")),
        }

    def _configure(self, signed_in):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "model": {"name": "gemini-2.5-flash"},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        _write(self.home / ".gemini/settings.json", json.dumps(settings))
        _write(self.home / ".gemini/.env", f"GEMINI_API_KEY={MADE_UP_KEY}\n" if signed_in else "")


OPENCODE_MODEL = {
    "tool_call": True,
    "limit": {"context": 200_000, "output": 8000},
    "modalities": {"input": ["text", "image"], "output": ["text"]},
}

# Its runtime otherwise spends a second of each start on optimising code and collecting garbage.
SHORT_LIVED_BUN = {
    "BUN_JSC_useDFGJIT": "0",
    "BUN_JSC_numberOfGCMarkers": "1",
    "BUN_JSC_largeHeapSize": str(512 * 1024 * 1024),
}


class OpenCode(RealAgent):
    name = "opencode"
    protocol = "acp"
    arguments = ("acp",)
    route_api = "openai-chat"
    route_model = "vendor/coder-1.5:8b"
    tool_prefix = "treadle_"

    def read_file(self, path):
        return [{"call": "read", "args": {"filePath": str(path)}}]

    def run_command(self, command):
        return [{"call": "bash", "args": {"command": command, "description": "Run a command"}}]

    def edit_file(self, path, old, new):
        return [
            {"call": "read", "args": {"filePath": str(path)}},
            {"call": "edit", "args": {"filePath": str(path), "oldString": old, "newString": new}},
        ]

    def _variables(self):
        unwanted = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE")
        switches = {f"OPENCODE_DISABLE_{feature}": "1" for feature in unwanted}
        # Reading its own list of the world's models takes two seconds.
        no_models = self.home / "no-models.json"
        _write(no_models, "{}")
        offline = {"npm_config_offline": "true", "OPENCODE_MODELS_PATH": str(no_models)}
        return switches | offline | SHORT_LIVED_BUN

    def _configure(self, signed_in):
        config = {"autoupdate": False, "share": "disabled", "enabled_providers": ["scripted"]}
        if signed_in:
            provider = {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{self.model_url}/v1", "apiKey": MADE_UP_KEY},
                "models": {"m": OPENCODE_MODEL},
            }
            config |= {"model": "scripted/m", "provider": {"scripted": provider}}
        settings = self.home / ".config/opencode"
        _write(settings / "opencode.json", json.dumps(config))
        # Without these, each start loads npm and tries to fetch the kit for writing plugins.
        (settings / "node_modules").mkdir(exist_ok=True)
        lock = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        _write(settings / "package-lock.json", json.dumps(lock))


REAL_AGENTS = {agent.name: agent for agent in (Codex, Gemini, OpenCode)}
