"""Names for the folders and branches of worktrees."""

import re
import unicodedata

BRANCH_PREFIX = "treadle"
_SLUG_CHARS = 40


def folder_name(project: str, environment: str) -> str:
    return f"{_slug(project) or 'project'}-{environment[:8]}"


def branch_name(title: str | None, environment: str) -> str:
    return f"{BRANCH_PREFIX}/{_slug(title or '') or environment[:8]}"


def _slug(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text.casefold())
    unmarked = "".join(each for each in plain if not unicodedata.combining(each))
    slug = "-".join(re.findall(r"[a-z0-9]+", unmarked))
    return slug if len(slug) <= _SLUG_CHARS else slug[:_SLUG_CHARS].rsplit("-", 1)[0]
