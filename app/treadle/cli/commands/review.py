"""Commands for review."""

import typer

app = typer.Typer()
thread_group = typer.Typer()
run_group = typer.Typer()
