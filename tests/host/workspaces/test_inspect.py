import os

import pytest

from treadle_engine.contracts import limits
from treadle_engine.contracts.agents import AgentProfile
from treadle_engine.contracts.errors import TreadleError

PROFILE = AgentProfile(
    name="agent",
    title="Agent",
    protocol="acp",
    command=["agent"],
    authorities={},
    instruction_files=[["AGENTS.override.md", "AGENTS.md"], ["NOTES.md"]],
    global_instruction_files=[".agent/AGENTS.md", ".agent/absent.md"],
)


@pytest.fixture
def inspect(workspaces):
    return lambda folder, profile=PROFILE: workspaces.inspect(str(folder), profile)


async def test_branch_and_state_through_a_repositorys_life(plain, inspect):
    async def state():
        facts = await inspect(plain)
        return facts.exists, facts.branch, facts.dirty

    assert not (await inspect(plain / "absent")).exists
    assert await state() == (True, None, False)
    plain.init()
    assert await state() == (True, "main", False)
    plain.write({"a.txt": "one\n"})
    assert await state() == (True, "main", True)
    plain.commit({}).git("switch", "-c", "fix/é")
    plain.git("tag", "fix/é")
    assert await state() == (True, "fix/é", False)
    plain.git("switch", "--detach")
    assert await state() == (True, f"detached at {plain.git('rev-parse', '--short', '@')}", False)


async def test_only_the_workspace_itself_makes_it_dirty(repo, start):
    workspaces = start(repo / "src/data")
    await workspaces.snapshot(str(repo))
    repo.write({"a.txt": "edited\n"})
    assert not (await workspaces.inspect(str(repo / "src"), PROFILE)).dirty
    assert (await workspaces.inspect(str(repo), PROFILE)).dirty


async def test_a_slow_status_does_not_hold_up_the_rest(repo, hooked, before_git, monkeypatch):
    monkeypatch.setattr(limits, "GIT_STATUS_SECONDS", 0.1)
    before_git("status", "exec sleep 600")
    assert (await hooked.inspect(str(repo), PROFILE)).branch == "main"


async def test_instructions_come_in_reading_order_then_the_ignored(repo, inspect, home):
    (home / ".agent").mkdir()
    (home / ".agent/AGENTS.md").write_text("global")
    repo.write({"../AGENTS.md": "above", "AGENTS.md": "root", "NOTES.md": "notes"})
    repo.write({"CLAUDE.md": "other", "src/AGENTS.md": "hidden", "src/AGENTS.override.md": "near"})
    repo.write({"src/below/AGENTS.md": "below"})
    found = (await inspect(repo / "src")).instructions
    assert [(each.name, each.text, each.read) for each in found] == [
        ("~/.agent/AGENTS.md", "global", True),
        ("../AGENTS.md", "root", True),
        ("../NOTES.md", "notes", True),
        ("AGENTS.override.md", "near", True),
        ("../CLAUDE.md", "other", False),
        ("AGENTS.md", "hidden", False),
    ]
    assert (found[1].path, found[1].size, found[1].change) == (str(repo / "AGENTS.md"), 4, None)


async def test_an_agent_with_no_model_has_no_instructions(plain, inspect):
    plain.write({"AGENTS.md": "text"})
    shell = PROFILE.model_copy(update={"runs_commands": True})
    assert (await inspect(plain, shell)).instructions == []


async def test_only_real_files_count_and_a_linked_one_counts_once(plain, inspect):
    plain.write({"CLAUDE.md": "shared", "GEMINI.md/inner": ""})
    (plain / "AGENTS.md").symlink_to("CLAUDE.md")
    (plain / "QWEN.md").symlink_to("QWEN.md")
    os.mkfifo(plain / "AGENTS.override.md")
    found = (await inspect(plain)).instructions
    assert [(each.name, each.text, each.read) for each in found] == [("AGENTS.md", "shared", True)]


async def test_a_file_saved_on_windows_reads_like_a_clean_one(plain, inspect):
    plain.write({"AGENTS.md": "é\none\n", "NOTES.md": "\ufeffé\r\none\r\n", "QWEN.md": b"caf\xe9"})
    clean, windows, other = (await inspect(plain)).instructions
    assert (windows.text, windows.digest) == (clean.text, clean.digest)
    assert other.text == "caf\ufffd"
    assert other.digest != clean.digest


async def test_a_long_file_is_cut_and_an_edit_past_the_cut_moves_its_digest(plain, inspect):
    text = "项" * limits.INSTRUCTION_FILE_BYTES
    (before,) = (await inspect(plain.write({"AGENTS.md": text}))).instructions
    (after,) = (await inspect(plain.write({"AGENTS.md": text + "more"}))).instructions
    assert before.text == after.text == text[: limits.INSTRUCTION_FILE_BYTES // 3]
    assert before.size == len(text.encode())
    assert before.digest != after.digest


async def test_a_folder_resolves_to_its_canonical_path(repo, workspaces, scratch):
    (scratch / "link").symlink_to(repo.path)
    assert await workspaces.resolve_folder(f"{scratch}/link/src/..//") == str(repo)
    paths = [str(repo), str(repo / "a.txt"), str(repo / "absent"), ".", "/a\0b"]
    assert await workspaces.folders_exist(paths) == [True, False, False, False, False]


@pytest.mark.parametrize(
    ("path", "code", "words"),
    [
        ("src", "invalid", "relative path"),
        ("{repo}/a.txt", "invalid", "is a file"),
        ("{repo}/absent", "not_found", "does not exist"),
        ("{repo}/a.txt/below", "not_found", "does not exist"),
        ("{repo}/loop", "invalid", "symbolic links"),
        ("{repo}/" + "x" * 300, "invalid", "too long"),
        ("{repo}/a\0b", "invalid", "null"),
    ],
)
async def test_what_is_no_folder_is_refused_by_name(repo, workspaces, path, code, words):
    (repo / "loop").symlink_to("loop")
    path = path.format(repo=repo)
    with pytest.raises(TreadleError, match=words) as refusal:
        await workspaces.resolve_folder(path)
    assert refusal.value.code == code
    assert path in refusal.value.message
