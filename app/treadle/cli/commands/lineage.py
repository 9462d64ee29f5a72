"""Commands for lineage."""

import typer

app = typer.Typer()
thread_group = typer.Typer()
