"""The colour token for each kind of thing that a lexer finds."""

from functools import lru_cache

from pygments.token import Comment, Generic, Keyword, Name, Number, Operator, String, _TokenType

_COLORS = (
    (Comment, "syntax_comment"),
    (Keyword, "syntax_keyword"),
    (Operator.Word, "syntax_keyword"),
    (String, "syntax_string"),
    (Number, "syntax_number"),
    (Name.Function, "syntax_name"),
    (Name.Class, "syntax_name"),
    (Name.Builtin, "syntax_name"),
    (Name.Decorator, "syntax_name"),
    (Name.Tag, "syntax_name"),
    (Generic.Inserted, "success"),
    (Generic.Deleted, "danger"),
    (Generic.Subheading, "syntax_comment"),
    (Generic.Prompt, "syntax_comment"),
)


@lru_cache(maxsize=512)
def color_of(kind: _TokenType) -> str:
    return next((color for family, color in _COLORS if kind[: len(family)] == family), "text")
