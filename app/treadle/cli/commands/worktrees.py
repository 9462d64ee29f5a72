"""Commands for worktrees."""

import typer

app = typer.Typer()
