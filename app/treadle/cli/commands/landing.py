"""Commands for landing."""

import typer

app = typer.Typer()
thread_group = typer.Typer()
