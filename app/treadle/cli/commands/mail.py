"""Commands for mail."""

import typer

app = typer.Typer()
thread_group = typer.Typer()
