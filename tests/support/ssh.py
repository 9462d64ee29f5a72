"""Another machine: a real sshd on loopback, with its own keys, user, folders and processes.

    await machine.enrol(world)
    thread = await machine.thread(world, "shell")

`home`, `data` and `workspace` are paths over there, and do not exist here. `here(path)` reaches
the same file from the test. The test's own HOME and `tmp_path` are empty over there.
"""

import os
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support import fake_agent
from tests.support.real_agents import REAL_AGENTS, is_isolated
from tests.support.waiting import eventually, wait_until
from tests.support.wire import Wire
from tests.support.world import fake_agent_variables

UNPACKED = Path(__file__).resolve().parents[2] / ".cache/sshd"
USER, USER_ID = "remote", 1000

SSHD_CONFIG = """\
ListenAddress {address}:{port}
HostKey {folder}/host_key
PidFile none
AuthenticationMethods publickey
UsePAM no
StrictModes no
PrintLastLog no
PrintMotd no
SetEnv {variables}
"""

CLIENT_CONFIG = """\
Host {name}
    HostName 127.0.0.1
    Port {port}
    HostKeyAlias {name}
    User {user}
    IdentityFile {key}
    IdentitiesOnly yes
    KexAlgorithms curve25519-sha256
"""

# As the first process of its namespace, cat reaps the orphans, and takes all with it when the
# test lets go of its input.
FIRST_PROCESS = '"$@" </dev/null & exec env --ignore-signal=CHLD cat'


def make_key(path):
    """Returns the public half."""
    path.unlink(missing_ok=True)
    subprocess.run(
        ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", path], check=True
    )
    return path.with_suffix(".pub").read_text()


def append(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(text)


class Machine:
    def __init__(self, name, folder, client_home, hidden):
        if not is_isolated():
            raise RuntimeError("A test sshd runs only under scripts/test or scripts/isolated.")
        self.name = name
        self.folder = folder
        self.disk = folder / "d"
        self.home = self.disk / "home"
        self.data = self.home / "treadle"
        self.workspace = self.disk / "project"
        self.key = folder / "user_key"
        self._client_home = client_home
        self._hidden = hidden
        self._address = (f"127.{'.'.join(str(byte % 250 + 2) for byte in os.urandom(3))}", 2222)
        self._unshare = self._first = None
        self.wire = Wire(self._address)
        self.cut, self.restore = self.wire.cut, self.wire.restore
        # As on a real machine, only a login shell has Treadle on its PATH.
        self.system_path = os.environ["PATH"].rpartition(":")[2]
        self._variables = {
            "GIT_CONFIG_NOSYSTEM": "1",
            "LANG": "C.UTF-8",
            "PATH": self.system_path,
            "TMPDIR": str(self.disk / "tmp"),
            "TREADLE_HOME": str(self.data),
            "TREADLE_TESTS_ISOLATED": "1",
        }

    # Its life.

    def start(self):
        self.disk.mkdir()
        for folder in (self.home, self.workspace, self.disk / "tmp"):
            self.here(folder).mkdir(parents=True)
        self.export(PATH=os.environ["PATH"])
        make_key(self.folder / "host_key")
        append(self.here(self.home / ".ssh/authorized_keys"), make_key(self.key))
        self.introduce_to(self._client_home)
        as_user = ["unshare", f"--map-user={USER_ID}", f"--map-group={USER_ID}"]
        first = shlex.join([*as_user, "sh", "-c", FIRST_PROCESS, "sh", *self._sshd_command()])
        script = " && ".join([*self._mounts(), f"exec {first}"])
        with (self.folder / "sshd.log").open("w") as log:
            self._unshare = subprocess.Popen(
                ["unshare", "--mount-proc", "--pid", "--kill-child", "sh", "-c", script],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd="/",
                env=self._variables,
                start_new_session=True,
            )
        wait_until(lambda: "listening" in self.log() or self._unshare.poll(), describe=self.log)
        assert self._unshare.poll() is None, self.log()
        (self._first,) = psutil.Process(self._unshare.pid).children()

    def _mounts(self):
        (self.folder / "passwd").write_text(f"{USER}:*:{USER_ID}:{USER_ID}::{self.home}:/bin/sh\n")
        (self.folder / "group").write_text(f"{USER}:x:{USER_ID}:\n")
        mounts = [
            ["--bind", self.here(self.disk), self.disk],
            ["--bind", self.folder / "passwd", "/etc/passwd"],
            ["--bind", self.folder / "group", "/etc/group"],
            *(["--types", "tmpfs", "--read-only", "none", folder] for folder in self._hidden),
        ]
        return [shlex.join(["mount", "--no-mtab", *map(str, mount)]) for mount in mounts]

    def _sshd_command(self):
        address, port = self._address
        variables = " ".join(f'"{name}={value}"' for name, value in self._variables.items())
        config = self.folder / "sshd_config"
        config.write_text(
            SSHD_CONFIG.format(address=address, port=port, folder=self.folder, variables=variables)
        )
        root = UNPACKED if (UNPACKED / "usr/sbin/sshd").exists() else Path("/")
        # Newer versions come in several programs.
        for part in ("session", "auth"):
            if (program := root / f"usr/lib/openssh/sshd-{part}").exists():
                append(config, f"Sshd{part}Path {program}\n")
        return [str(root / "usr/sbin/sshd"), "-D", "-e", "-f", str(config)]

    def close(self):
        """A daemon or an engine outlives its links, but when told to end it must leave nothing."""
        try:
            self.wire.close()
            if self._first:
                self._end_servers()
        finally:
            if self._unshare:
                self._unshare.kill()
                self._unshare.communicate()
            (self.here(self.data) / "ballast").unlink(missing_ok=True)

    def _end_servers(self):
        told = set()

        def all_ended():
            # One may still be starting.
            for server in set(self._servers()) - told:
                told.add(server)
                with suppress(psutil.Error):
                    server.terminate()
            return not self.processes()

        wait_until(all_ended, timeout=30, describe=self.command_lines)

    def log(self):
        return (self.folder / "sshd.log").read_text()

    # Over there.

    def here(self, path):
        """The path by which the test reaches a file of that machine."""
        return self.folder / "kept" / Path(path).relative_to(self.disk)

    def export(self, **variables):
        """For its login shell, which a daemon reads as it starts."""
        lines = [f"export {name}={shlex.quote(str(value))}\n" for name, value in variables.items()]
        append(self.here(self.home / ".profile"), "".join(lines))

    def command(self, *words, cwd=None):
        """The command line that runs `words` there, in a login shell and not over the wire."""
        enter = ["nsenter", f"--target={self._first.pid}", "--mount", "--pid", "--user"]
        variables = self._variables | {"HOME": self.home, "SHELL": "/bin/sh"}
        env = ["env", "-i", f"--chdir={cwd or self.home}"]
        env += [f"{name}={value}" for name, value in variables.items()]
        login = ["sh", "-lc", 'exec "$@"', "sh"]
        return [*enter, "--preserve-credentials", *env, *login, *map(str, words)]

    def run(self, *words, cwd=None, check=True):
        """Returns what it printed."""
        result = subprocess.run(
            self.command(*words, cwd=cwd), stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert not (check and result.returncode), result
        return result.stdout

    def processes(self):
        """All but sshd's own, each with its "cwd" and "cmdline" in `info`."""
        found = []
        for process in self._first.children(recursive=True):
            with suppress(psutil.Error):
                if process.status() != psutil.STATUS_ZOMBIE and "sshd" not in process.name():
                    process.info = process.as_dict(["cwd", "cmdline"], ad_value=[])
                    found.append(process)
        return found

    def command_lines(self):
        return [" ".join(process.info["cmdline"]) for process in self.processes()]

    def daemons(self):
        return [each for each in self._servers() if "daemon" in each.info["cmdline"]]

    def _servers(self):
        return [each for each in self.processes() if "serve" in each.info["cmdline"]]

    def kill_daemon(self):
        (daemon,) = self.daemons()
        daemon.kill()
        wait_until(lambda: daemon not in self.processes())

    # Keys.

    def introduce_to(self, home):
        """After this, `ssh NAME` works for the user whose HOME that is."""
        entry = CLIENT_CONFIG.format(name=self.name, port=self.wire.port, user=USER, key=self.key)
        append(home / ".ssh/config", entry)
        host_key = (self.folder / "host_key.pub").read_text()
        append(home / ".ssh/known_hosts", f"{self.name} {host_key}")

    def change_host_key(self):
        """sshd reads it afresh for each connection."""
        make_key(self.folder / "host_key")

    # With a world.

    async def enrol(self, world, **options):
        return await world.call("host.add", name=self.name, ssh=self.name, **options)

    async def until(self, world, *states):
        seen = []

        async def reached():
            seen[:] = [await world.call("host.show", host=self.name)]
            return seen[0] if seen[0].state in states else None

        return await eventually(reached, describe=lambda: seen)

    async def go_offline(self, world):
        self.cut()
        return await self.until(world, "offline")

    async def come_back(self, world):
        self.restore()
        await world.call("host.connect", host=self.name)
        return await self.until(world, "online")

    async def thread(self, world, agent="fake", **settings):
        """In a project whose only source is `workspace`."""
        agents = (await world.call("agent.list", host=self.name)).items
        if agent == "fake" and agent not in [each.name for each in agents]:
            await self.add_fake(world)
        project = await world.call("project.add", path=str(self.workspace), host=self.name)
        return (await world.call("thread.new", project=project.id, agent=agent, **settings)).id

    # Agents.

    def real_agent(self, name, model_server):
        """Call it before the daemon starts. The model server is on the loopback that both share."""
        profile = self.here(self.home / ".profile")
        before = profile.read_text()
        agent = REAL_AGENTS[name](self.here(self.home), model_server.url)
        profile.write_text(before)
        own = {key: value for key, value in agent.env.items() if os.environ.get(key) != value}
        kept, there = str(self.here(self.disk)), str(self.disk)
        self.export(**{key: value.replace(kept, there) for key, value in own.items()})
        return agent

    async def add_fake(self, world, name="fake"):
        env = fake_agent_variables(self.disk)
        return await world.call(
            "agent.add",
            host=self.name,
            name=name,
            protocol="acp",
            command=fake_agent.COMMAND,
            env=env,
        )

    def prompts(self):
        """Each prompt that reached the fake agent there, as the list of its blocks."""
        return fake_agent.logged_prompts(self.here(self.disk / "prompts"))

    def gate(self, name="gate"):
        """A step that holds the fake agent's turn, and the file whose creation lets it go on."""
        return {"wait_for": self.disk / name}, self.here(self.disk / name)
