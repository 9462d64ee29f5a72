"""A desktop entry, read as its specification says."""

import re
from configparser import ConfigParser
from pathlib import Path

_QUOTED = r'"((?:[^"`$\\]|\\["`$\\])*)"'
_PLAIN = r"""([^\s"'\\><~|&;$*?#()`]+)"""


def read_entry(path):
    parser = ConfigParser(interpolation=None)
    parser.optionxform = str
    parser.read_string(Path(path).read_text())
    return {key: value.replace("\\\\", "\\") for key, value in parser["Desktop Entry"].items()}


def words_of(line):
    argument = f"(?:{_QUOTED}|{_PLAIN})"
    assert re.fullmatch(f"{argument}( {argument})*", line), line
    assert "%" not in line.replace("%%", ""), line
    words = [
        plain or re.sub(r"\\(.)", r"\1", quoted) for quoted, plain in re.findall(argument, line)
    ]
    assert not re.search("[%=]", words[0]), line
    return [word.replace("%%", "%") for word in words]
