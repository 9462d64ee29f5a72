"""Commands for health."""

import typer

app = typer.Typer()
