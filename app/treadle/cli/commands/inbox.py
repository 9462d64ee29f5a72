"""Commands for inbox."""

import typer

app = typer.Typer()
