"""Commands for clients."""

import typer

app = typer.Typer()
thread_group = typer.Typer()
