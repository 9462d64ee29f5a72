"""`treadle project`."""

from typing import Annotated

import typer

from treadle.cli import inputs, trusting, views, words
from treadle.cli.engine import call
from treadle.cli.reply import Reply, done
from treadle.cli.terminal import bold, out
from treadle_engine.client.blocking import Json
from treadle_engine.contracts.errors import Code, TreadleError

app = typer.Typer()
group = typer.Typer(help="Add and manage projects.")
sources = typer.Typer(help="Add and remove a project's folders on other hosts.")
group.add_typer(sources, name="source")
app.add_typer(group, name="project")

Folder = Annotated[str, typer.Argument(metavar="FOLDER", help="The project's folder.")]
_SourceHost = Annotated[str, typer.Option("--host", help="One of `treadle host list`.")]


@group.command()
def add(folder: Folder, host: inputs.Host = None) -> Reply:
    """Make a folder a project. The same folder again gives the same project."""
    return Reply(call("project.add", path=inputs.path_on(host, folder), host=host), _show_project)


@group.command("list")
def list_projects(limit: inputs.Limit = None, cursor: inputs.Cursor = None) -> Reply:
    """List projects, oldest first."""
    view = views.listing(
        ["Project", "Name", "Folder"],
        lambda project: [words.short(project["id"]), project["name"], _folders(project)],
        empty="No projects yet. Add one with `treadle project add FOLDER`.",
    )
    return Reply(call("project.list", limit=limit, cursor=cursor), view)


@group.command()
def show(project: inputs.Project) -> Reply:
    """Show a project."""
    return Reply(call("project.show", project=project), _show_project)


@group.command()
def relocate(project: inputs.Project, folder: Folder, host: inputs.Host = None) -> Reply:
    """Point a project at the folder that it has moved to."""
    host = host or call("project.show", project=project)["sources"][0]["host"]
    moved = call("project.relocate", project=project, path=inputs.path_on(host, folder), host=host)
    return Reply(moved, _show_project)


@group.command()
def rename(
    project: inputs.Project,
    name: Annotated[str, typer.Argument(metavar="NAME", help="Its new name.")],
) -> Reply:
    """Rename a project. Its folder stays as it is."""
    return Reply(call("project.update", project=project, name=name), _show_project)


@group.command()
def instructions(
    project: inputs.Project,
    text: Annotated[
        str | None,
        typer.Argument(metavar="[TEXT]", help="New instructions, - for stdin, or '' for none."),
    ] = None,
) -> Reply:
    """Show or set the instructions that Treadle gives each agent session of the project."""
    if text is None:
        shown = call("project.show", project=project)
        return done(shown, shown["instructions"].rstrip("\n") or "It has no instructions.")
    changed = call("project.update", project=project, instructions=inputs.read_text(text))
    return Reply(changed, _show_project)


@group.command()
def config(project: inputs.Project, host: inputs.Host = None) -> Reply:
    """Show a project's checks and setup, and their trust. Exits with 1 on a mistake."""
    return trusting.config_reply(call("project.config", project=project, host=host), project)


@group.command()
def trust(
    project: inputs.Project,
    yes: Annotated[bool, typer.Option("--yes", help="Go on without asking.")] = False,
    on_demand: trusting.OnDemand = False,
    host: inputs.Host = None,
) -> Reply:
    """Let the commands of a project's .treadle.toml run, exactly as they read now."""
    seen = call("project.config", project=project, host=host)
    if not (yes or seen["problem"]) and (seen["text"] or seen["trusted_text"]):
        trusting.confirm(seen)
    trusted = call(
        "project.trust", project=project, host=host, digest=seen["digest"], on_demand=on_demand
    )
    return trusting.config_reply(trusted, project)


@group.command()
def distrust(project: inputs.Project, host: inputs.Host = None) -> Reply:
    """Run none of a project's commands any more, on one host or on all."""
    distrusted = call("project.distrust", project=project, host=host)
    where = f" on {host}" if host else ""
    return done(distrusted, f"None of the project's commands will be run{where}.")


@group.command()
def delete(
    project: inputs.Project,
    yes: Annotated[
        bool, typer.Option("--yes", help="Do it. Without this, list what would go.")
    ] = False,
) -> Reply:
    """Delete a project with its threads and their worktrees. Its own folder stays."""
    found = call("project.show", project=project)
    if not yes:
        sentences = call("project.losses", project=found["id"])["sentences"]
        raise TreadleError(Code.INVALID, " ".join(["Nothing was deleted. With --yes:", *sentences]))
    deleted = call("project.delete", project=found["id"])
    stay = "stays" if len(found["sources"]) == 1 else "stay"
    said = f"Deleted {found['name']}. {_folders(found)} {stay}."
    return done(deleted, " ".join([said, *deleted["remarks"]]))


@sources.command("add")
def add_source(project: inputs.Project, folder: Folder, host: _SourceHost) -> Reply:
    """Give a project its folder on another host. Treadle copies nothing there."""
    added = call("source.add", project=project, host=host, path=inputs.path_on(host, folder))
    return Reply(added, _show_project)


@sources.command("remove")
def remove_source(project: inputs.Project, host: _SourceHost) -> Reply:
    """Forget a source that no thread uses. Its folder stays."""
    return Reply(call("source.remove", project=project, host=host), _show_project)


def _folders(project: Json) -> str:
    return ", ".join(words.place(each["host"], each["path"]) for each in project["sources"])


def _show_project(project: Json) -> None:
    out.fields(
        [
            ("Project", words.short(project["id"])),
            ("Name", bold(project["name"])),
            *(("Folder", words.place(each["host"], each["path"])) for each in project["sources"]),
            ("Instructions", words.gist(project["instructions"])),
        ]
    )
