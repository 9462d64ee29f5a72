"""scripts/isolated keeps a command away from the developer's accounts and agents."""

import os
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def isolated(*command, **variables):
    return subprocess.run(
        [ROOT / "scripts/isolated", *command],
        env=os.environ | variables,
        capture_output=True,
        text=True,
    )


def test_only_variables_given_with_env_get_in():
    result = isolated("env", "WANTED=yes", "sh", "-c", 'echo "$WANTED,$SECRET"', SECRET="made-up")
    assert result.stdout == "yes,\n"


def test_home_is_a_scratch_folder_that_is_removed_afterwards(home):
    result = isolated("sh", "-c", 'touch "$HOME/left" && echo "$HOME"; exit 3')
    scratch = Path(result.stdout.strip())
    assert result.returncode == 3
    assert scratch.is_absolute()
    assert scratch != home
    assert not scratch.exists()


def test_even_a_login_shell_finds_system_tools_and_no_agent():
    names = "git codex claude claude-agent-acp gemini opencode qwen vibe-acp node npx"
    result = isolated("sh", "-lc", f"for name in {names}; do command -v $name; done")
    assert [Path(line).name for line in result.stdout.splitlines()] == ["git"]


def test_there_is_only_loopback_or_a_plain_warning():
    result = isolated("ip", "-brief", "link")
    interfaces = [line.split()[0] for line in result.stdout.splitlines() if "LOWER_UP" in line]
    assert interfaces == ["lo"] or "CAN reach the network" in result.stderr


def test_pytest_refuses_to_run_without_isolation():
    env = {name: value for name, value in os.environ.items() if name != "TREADLE_TESTS_ISOLATED"}
    command = [sys.executable, "-m", "pytest", "--collect-only", __file__]
    result = subprocess.run(command, cwd=ROOT, env=env, capture_output=True, text=True)
    assert result.returncode != 0
    assert "Run the tests with scripts/test" in result.stderr


def test_an_interrupt_works_even_in_a_background_job():
    in_background = ["sh", "-c", '"$@" & wait $!', "sh", ROOT / "scripts/isolated"]
    result = subprocess.run([*in_background, "sh", "-c", "kill -INT $$"])
    assert result.returncode == 128 + signal.SIGINT


def test_temporary_files_can_be_kept_in_memory():
    result = isolated("--in-memory", "sh", "-c", 'stat --file-system --format=%T "$TMPDIR"')
    assert result.stdout == "tmpfs\n"
