"""`treadle search`."""

from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call, project_names
from treadle.cli.reply import Reply
from treadle.cli.terminal import Text, bold, cyan, dim, out, yellow
from treadle_engine.client.blocking import Json

app = typer.Typer()

_ON_ONE_LINE = str.maketrans("\n\r\t", "   ")


# Any text is a query, also one that starts with a dash.
@app.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
def search(
    query: Annotated[
        list[str], typer.Argument(metavar="QUERY", help="Words, and phrases in double quotes.")
    ],
    project: inputs.OnlyProject = None,
    limit: inputs.Limit = None,
    cursor: inputs.Cursor = None,
) -> Reply:
    """Search all threads for words, newest first."""
    hits = call("thread.search", query=" ".join(query), project=project, limit=limit, cursor=cursor)
    return Reply(hits, _show_hits)


def _show_hits(page: Json) -> None:
    projects = project_names()
    for hit in page["items"]:
        facts = [projects.get(hit["project"]), words.ago(hit["at"]), "archived" * hit["archived"]]
        heading = [
            cyan(words.short(hit["thread"])),
            bold(words.gist(hit["title"])),
            dim(" · ".join(filter(None, facts))),
        ]
        out.columns([heading])
        if hit["item"]:
            out.line("  ", *_marked(hit["snippet"].translate(_ON_ONE_LINE), hit["marks"]))
        else:
            out.line(dim("  Found in the title."))
    if not page["items"]:
        out.line("Nothing was found.")
    views.show_more(page)


def _marked(snippet: str, marks: list[list[int]]) -> list[Text]:
    parts: list[Text] = []
    shown = 0
    for start, end in marks:
        parts += [snippet[shown:start], yellow(snippet[start:end])]
        shown = end
    return [*parts, snippet[shown:]]
