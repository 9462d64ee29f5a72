"""Commands for lifecycle."""

import typer

app = typer.Typer()
thread_group = typer.Typer()
