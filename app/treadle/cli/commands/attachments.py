"""`treadle attachment`."""

from typing import Annotated

import typer

from treadle.cli import inputs, views, words
from treadle.cli.engine import call
from treadle.cli.reply import Reply, done
from treadle.cli.terminal import out

app = typer.Typer()
group = typer.Typer(help="Look at what was attached to a message, and get it back.")
app.add_typer(group, name="attachment")

Attachment = Annotated[
    str, typer.Argument(metavar="ATTACHMENT", help="Its id, from `treadle thread read`.")
]


@group.command()
def show(attachment: Attachment) -> Reply:
    """Show an attachment, and what its copy lacks."""
    found = call("attachment.wait", attachment=attachment, timeout=0)
    return Reply(found, lambda _: views.show_attachments(out, [found], whole=True))


@group.command()
def save(
    attachment: Attachment,
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="By default its own name, here.")
    ] = None,
    overwrite: inputs.Overwrite = False,
) -> Reply:
    """Write an attachment to a file. A folder is saved as a tar file."""
    if file is None:
        found = call("attachment.wait", attachment=attachment, timeout=0)
        file = f"./{found['name']}{'.tar' * (found['kind'] == 'folder')}"
    path = inputs.absolute(file)
    saved = call("attachment.save", attachment=attachment, path=path, overwrite=overwrite)
    return done(saved, f"Saved {saved['path']} ({words.size(saved['size'])}).")
