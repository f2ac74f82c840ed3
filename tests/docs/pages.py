"""Reads a Markdown page into snippets, by the rule in docs/development.md, and checks its links."""

import re
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
PROJECT_PATH = r"(?:bench|codegen|docs|examples|frontend|ir|passes|runtime|tests)/[\w./-]*"
LANGUAGES = {"c", "cpp", "sh", "console", "weft", "python", "diff", "cmake", "text"}
FENCE = r"^(?P<indent> *)```(?P<language>[^\n]*)\n(?P<code>.*?)^(?P=indent)```[ ]*$"
COMMENT = r"^ *<!--\s*(?P<comment>.*?)\s*-->[ ]*$"
MARK = re.compile(
    r"(?P<name>file|not run): (?P<value>.+)|(?P<flag>fails|continue)"
    r"|(?P<place>before|after|results|hidden \w+)\n(?P<code>.*)",
    re.DOTALL,
)


class PageError(Exception):
    def __init__(self, line, message):
        super().__init__(message)
        self.line = line


@dataclass
class Snippet:
    line: int
    language: str
    code: str
    marks: dict = field(default_factory=dict)
    output: str | None = None

    def whole_code(self):
        return self.marks.get("before", "") + self.code + self.marks.get("after", "")


def line_at(text, position):
    return text.count("\n", 0, position) + 1


def prose_of(text):
    """The page with its blocks and comments blanked, and every line where it was."""
    return re.sub(
        f"{FENCE}|{COMMENT}", lambda match: "\n" * match[0].count("\n"), text, flags=re.M | re.S
    )


def refuse_unfenced_code(text):
    prose = prose_of(text)
    if stray := re.search(r"(?<=\n\n)(    |\t)|^ *(```|~~~)|<pre\b", prose, re.M):
        raise PageError(line_at(prose, stray.start()), "put code in a ``` fence with a language")


def read_snippets(text):
    refuse_unfenced_code(text)
    snippets, marks, line = [], {}, 0
    for match in re.finditer(f"{FENCE}|{COMMENT}", text, re.M | re.S):
        line = line_at(text, match.start())
        if match["comment"] is None:
            language, code = match["language"], textwrap.dedent(match["code"])
        else:
            mark = MARK.fullmatch(match["comment"])
            if mark is None:
                raise PageError(line, f"unknown mark {match['comment']!r}")
            name = mark["name"] or mark["flag"] or mark["place"]
            code = textwrap.dedent(mark["code"] or "") + "\n"
            if name == "after" and snippets:
                snippets[-1].marks[name] = code
                continue
            if name == "results":
                table = text[match.end() :].strip().split("\n\n")[0]
                snippets.append(Snippet(line, "table", table, {"before": code}))
                continue
            if not name.startswith("hidden "):
                marks[name] = mark["value"] or code
                continue
            language = name.removeprefix("hidden ")
        if language == "output" and snippets and snippets[-1].output is None and not marks:
            snippets[-1].output = code
        elif language in LANGUAGES:
            snippets.append(Snippet(line, language, code, marks))
            marks = {}
        else:
            raise PageError(line, f"a block of language {language!r} cannot be checked here")
    if marks:
        raise PageError(line, "no block follows this mark")
    return snippets


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", prose_of(page.read_text()))
    for link in re.finditer(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = Path(page.parent / link[1]) if link[1] else page
        if not target.exists() or (link[2] and link[2] not in anchors_of(target)):
            yield PageError(line_at(prose, link.start()), f"broken link {link[0][1:]}")


def missing_paths(page):
    prose = prose_of(page.read_text())
    for path in re.finditer(f"`({PROJECT_PATH})`", prose):
        if not (SOURCE / path[1]).exists():
            yield PageError(line_at(prose, path.start()), f"{path[1]} does not exist")
