"""Reads the functions and the options structs that the public headers declare."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]


class Declaration(NamedTuple):
    type: str
    name: str
    sizes: int = 0  # how many [n] follow the name


class Function(NamedTuple):
    result: str
    name: str
    parameters: list[Declaration]


def without_comments(text: str) -> str:
    return re.sub(r'("(?:\\.|[^"\\\n])*")|//.*', lambda match: match[1] or "", text)


def declaration(text: str) -> Declaration:
    match = re.fullmatch(r"(.*?) ?(\w+)((?:\[\w+\])*)", " ".join(text.split()))
    assert match, text
    return Declaration(match[1], match[2], match[3].count("["))


HEADERS = without_comments(
    "".join(path.read_text() for path in sorted(ROOT.glob("include/weft/*.h")))
)

FUNCTIONS = [
    Function(
        *declaration(head)[:2],
        [declaration(each) for each in parameters.split(",") if each != "void"],
    )
    for head, parameters in re.findall(r"^WF_API\s([^(]*)\(([^)]*)\)", HEADERS, re.MULTILINE)
]

OPTIONS = {
    name: [declaration(field) for field in fields.split(";")[:-1]]
    for name, fields in re.findall(r"typedef struct (wf_\w+_options) \{([^}]*)\}", HEADERS)
}
