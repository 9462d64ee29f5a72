"""A desktop of the test's own: an X server, a session bus, and only the services it starts."""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.support.waiting import TIMEOUT, wait_until

# It names no service folders, so nothing starts by itself.
BUS_CONFIG = """\
<busconfig><type>session</type><listen>unix:dir={folder}</listen>
<policy context="default"><allow send_destination="*" eavesdrop="true"/>
<allow eavesdrop="true"/><allow own="*"/></policy></busconfig>
"""
# Without "-nolisten unix", a server in its own network namespace would take a display
# number that is in use outside, and replace that display's socket in /tmp/.X11-unix.
X_SERVER = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-nolisten", "unix"]
NOTIFICATIONS = "org.freedesktop.Notifications"
SECRETS = "org.freedesktop.secrets"
TRAY_ICON = (14, 14)


class Desktop(ExitStack):
    """What it started ends with it."""

    def start(self):
        # Short, because a socket's path is limited.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.env = os.environ | {"XDG_RUNTIME_DIR": str(self.folder), "NO_AT_BRIDGE": "1"}
        self.env["QT_QPA_PLATFORM"] = "xcb"
        config = self.folder / "bus.conf"
        config.write_text(BUS_CONFIG.format(folder=self.folder))
        bus = ["dbus-daemon", "--nofork", "--print-address", f"--config-file={config}"]
        self.env["DBUS_SESSION_BUS_ADDRESS"] = self._first_line(*bus)
        self.env["DISPLAY"] = ":" + self._first_line(*X_SERVER, "-screen", "0", "1600x1000x24")
        ready = self.folder / "managed"
        self.spawn("openbox", "--sm-disable", "--startup", f"touch {ready}")
        wait_until(ready.exists)

    def spawn(self, *command, **options):
        process = self.enter_context(subprocess.Popen(command, env=self.env, text=True, **options))
        self.callback(end, process)
        return process

    def run(self, *command, check=True):
        options = {"capture_output": True, "text": True, "timeout": TIMEOUT}
        result = subprocess.run(list(map(str, command)), env=self.env, **options)
        assert not check or result.returncode == 0, (command, result.stderr)
        return result.stdout.strip()

    def click(self, point, button=1):
        self.run("xdotool", "mousemove", *point, "click", button)

    def press(self, *keys):
        self.run("xdotool", "key", *keys)

    def start_tray(self):
        size = ["--widthtype", "pixel", "--width", "100", "--height", "32"]
        tray = self.spawn("trayer", "--edge", "top", "--align", "left", *size)
        self.find_window("--class", "trayer")
        return tray

    def tray_has_icon(self):
        tray = self.find_window("--class", "trayer")
        return "treadle" in self.run("xwininfo", "-tree", "-id", tray).lower()

    def start_notifications(self):
        config = self.folder / "dunstrc"
        config.write_text("[global]\nmarkup = full\n[urgency_normal]\ntimeout = 0\n")
        return self._own(NOTIFICATIONS, self.spawn("dunst", "-config", config))

    def notifications_showing(self):
        return int(self.run("dunstctl", "count", "displayed"))

    def dismiss_notifications(self):
        """Returns the title and body of every one so far, oldest first."""
        self.run("dunstctl", "close-all")
        [history] = json.loads(self.run("dunstctl", "history"))["data"]
        history.sort(key=lambda each: each["id"]["data"])
        return [(each["summary"]["data"], each["body"]["data"]) for each in history]

    def start_keyring(self):
        command = ["gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets"]
        keyring = self.spawn(*command, stdin=subprocess.PIPE)
        with keyring.stdin as password:
            password.write("made-up password")
        return self._own(SECRETS, keyring)

    def lock_keyring(self):
        code = "import secretstorage as s; s.get_default_collection(s.dbus_init()).lock()"
        self.run(sys.executable, "-c", code)

    def stored_keys(self):
        found = self.run("secret-tool", "search", "--all", "service", "treadle", check=False)
        prefix = "secret = "
        return [line.removeprefix(prefix) for line in found.splitlines() if line.startswith(prefix)]

    def find_window(self, *criteria):
        search = ["xdotool", "search", "--onlyvisible", *criteria]
        return wait_until(lambda: self.run(*search, check=False)).split()[-1]

    def _first_line(self, *command):
        return self.spawn(*command, stdout=subprocess.PIPE).stdout.readline().strip()

    def _own(self, name, process):
        bus = ["--session", "--print-reply", "--dest=org.freedesktop.DBus", "/"]
        question = ["dbus-send", *bus, "org.freedesktop.DBus.NameHasOwner", f"string:{name}"]
        wait_until(lambda: self.run(*question).endswith("true"))
        return process


def end(process):
    process.terminate()
    with suppress(subprocess.TimeoutExpired):
        process.wait(TIMEOUT)
    process.kill()
