"""Commands for checks."""

import typer

app = typer.Typer()
