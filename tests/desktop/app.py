"""The real process on a test's desktop. Input comes from the X server, as a user's does."""

import json
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

from tests.support.waiting import TIMEOUT, wait_until
from treadle_engine.client.blocking import Client
from treadle_engine.client.data_folder import default_home
from treadle_engine.client.endpoint import read_endpoint

OBSERVED = Path(__file__).with_name("observed.py")


class App:
    def __init__(self, desktop):
        self.desktop = desktop
        self.process = desktop.spawn(sys.executable, "-P", OBSERVED, stdout=subprocess.PIPE)
        desktop.find_window("--all", "--pid", self.process.pid, "--name", "Treadle")
        wait_until(lambda: self.look() and read_endpoint(default_home()))

    def call(self, operation, /, **request):
        return Client(read_endpoint(default_home())).call(operation, **request)

    def new_thread(self, folder, title, **settings):
        project = self.call("project.add", path=str(folder))["id"]
        settings = settings or {"agent": "shell", "authority": "full"}
        return self.call("thread.new", project=project, title=title, **settings)["id"]

    def finish_run(self, thread, text):
        return self.wait_for_run(self.call("thread.send", thread=thread, text=text)["id"])

    def wait_for_run(self, run):
        def ended():
            shown = self.call("run.wait", run=run)
            return shown["ended_at"] and shown

        return wait_until(ended, describe=lambda: self.call("run.show", run=run))

    def look(self):
        assert self.process.poll() is None, "Treadle has ended"
        self.process.send_signal(signal.SIGUSR1)
        shown = json.loads(self.process.stdout.readline())
        return shown and SimpleNamespace(**shown)

    def until(self, predicate):
        __tracebackhide__ = True
        return wait_until(lambda: predicate(self.look()), describe=self.look)

    def see(self, text):
        self.until(lambda screen: screen.visible and text in screen.text)

    def click(self, button):
        self.desktop.click(self.until(lambda screen: screen.buttons.get(button)))

    def close_window(self):
        self.until(lambda screen: screen.active)
        self.desktop.press("alt+F4")

    def status(self):
        return self.process.wait(TIMEOUT)

    def quit(self):
        self.process.terminate()
        assert self.status() == 0
