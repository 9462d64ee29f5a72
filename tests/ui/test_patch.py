from treadle.ui.evidence.colouring import Colouring, changed_words
from treadle.ui.evidence.patch import (
    LONGEST_LINE,
    Fold,
    Line,
    folded_lines,
    lines_of,
    read_patch,
    side_by_side,
)


def test_lines_are_numbered_across_hunks():
    patch = "@@ -3,2 +3,3 @@\n a\n-b\n+c\n+d\n@@ -9 +10 @@ def f():\n--- e\n+++ f\n\\ No newline\n"
    assert read_patch(patch) == [
        Fold(1, 1, 2),
        Line("context", "a", 3, 3, 0),
        Line("removed", "b", 4, None, 0),
        Line("added", "c", None, 4, 0),
        Line("added", "d", None, 5, 0),
        Fold(5, 6, 4),
        Line("removed", "-- e", 9, None, 1),
        Line("added", "++ f", None, 10, 1, "no line ending"),
    ]


def test_a_fold_opens_with_the_numbers_of_both_sides():
    *_, rest = read_patch("@@ -1,3 +1,4 @@\n+new\n a\n b\n c\n")
    whole = read_patch("@@ -1,5 +1,6 @@\n+new\n a\n b\n c\n d\n e\n")
    assert folded_lines(rest, lines_of(whole)) == [
        Line("context", "d", 4, 5),
        Line("context", "e", 5, 6),
    ]


def test_line_endings_show_only_where_they_differ():
    def shown(patch):
        return [(line.text, line.remark) for line in read_patch(f"@@ -1 +1 @@\n{patch}")]

    assert shown("-a\r\n+b\r\n") == [("a", ""), ("b", "")]
    assert shown("-a\r\n+a\n") == [("a", "CRLF"), ("a", "")]
    assert shown("-a\r\n+a\n\\ No newline\n") == [("a", ""), ("a", "no line ending")]


def test_odd_lines_stay_one_row_and_hide_nothing():
    odd, long = read_patch(f"@@ -0,0 +1,2 @@\n+a\rb\u2029c\u202ed\n+{'x' * 500_000}\n")
    assert odd.shown == "a␍b\ufffdc\ufffdd"
    assert (long.shown, long.remark) == ("x" * LONGEST_LINE, "… and 499,000 more characters")


def test_old_and_new_lines_face_each_other():
    pairs = side_by_side(read_patch("@@ -1,3 +1,3 @@\n-a\n-b\n+c\n d\n+e\n"))
    assert [[line and line.text for line in pair] for pair in pairs] == [
        ["a", "c"],
        ["b", None],
        ["d", "d"],
        [None, "e"],
    ]


def test_colour_follows_each_side_and_words_mark_only_lines_that_are_alike(until):
    filler = "".join(f" x = {n}\n" for n in range(59))
    lines = read_patch(f'@@ -1,61 +1,62 @@\n{filler}+"""\n-return 1\n+return 2\n')
    colouring = Colouring("src/totals.py", lines)
    removed, added = lines[-2:]
    until(lambda: colouring.syntax(removed))
    assert colouring.syntax(removed) == [(0, 6, "syntax_keyword"), (7, 8, "syntax_number")]
    assert colouring.syntax(added) == [(0, 8, "syntax_string")]
    assert changed_words("return round(a, 2)", "return round(a, 3)") == (
        [(16, 17, "removed_word")],
        [(16, 17, "added_word")],
    )
    assert changed_words("import os", "while True:") == ([], [])
