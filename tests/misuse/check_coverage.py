"""Checks that the tests call every public function, and set every field of every options struct.

The tests in this folder, which reach all of them by construction, and the generator of random
programs don't count: neither knows a right answer.

usage: check_coverage.py C_COMPILER
"""

import re
import subprocess
import sys

from public_api import FUNCTIONS, OPTIONS, ROOT, without_comments

UNCOUNTED = {"misuse", "faults", "differential"}


def items_in_braces(text: str, start: int) -> list[str]:
    """The outermost items of the initialiser whose brace is just before `start`."""
    items = [""]
    depth = 0
    for token in re.finditer(r'"(?:\\.|[^"\\])*"|.', text[start:], re.DOTALL):
        depth += (token[0] in "({[") - (token[0] in ")}]")
        if depth < 0:
            break
        if depth == 0 and token[0] == ",":
            items.append("")
        else:
            items[-1] += token[0]
    return [item.strip() for item in items if item.strip()]


def fields_in_initializer(items: list[str], fields: list[str]) -> set[str]:
    found = set()
    position = 0
    for item in items:
        named = re.match(r"\.(\w+)[^=]*=\s*(.*)", item, re.DOTALL)
        position = fields.index(named[1]) if named and named[1] in fields else position
        if position < len(fields) and (named[2] if named else item) not in {"0", "NULL", "false"}:
            found.add(fields[position])
        position += 1
    return found


def fields_set(text: str, struct: str) -> set[str]:
    fields = [field.name for field in OPTIONS[struct]]
    found = set()
    for match in re.finditer(struct + r"(?:\)| \w+(\[\w*\])? =)\s*\{", text):
        items = items_in_braces(text, match.end())
        for each in [items_in_braces(item, 1) for item in items] if match[1] else [items]:
            found |= fields_in_initializer(each, fields)
    for variable in set(re.findall(struct + r" \*?(\w+)", text)):
        found |= set(re.findall(rf"\b{variable}(?:\.|->)(\w+)\S* = ", text))
    return found


def with_own_macros_expanded(text: str) -> str:
    if "#define" not in text or "_options" not in text:
        return text
    alone = re.sub(r"^#include.*", "", text, flags=re.MULTILINE)
    command = [sys.argv[1], "-E", "-P", "-w", "-"]
    return subprocess.run(command, input=alone, capture_output=True, text=True, check=True).stdout


def main() -> None:
    sources = [
        with_own_macros_expanded(without_comments(path.read_text()))
        for path in ROOT.glob("tests/**/*.c")
        if not UNCOUNTED & set(path.relative_to(ROOT).parts)
    ]
    code = re.sub(r'"(?:\\.|[^"\\\n])*"', "", "\n".join(sources))
    used = set(re.findall(r"\bwf_\w+", code))
    # These two are what WF_SIZE() stands for.
    used |= {"wf_size_from_number", "wf_size_from_tensor"} if "WF_SIZE(" in code else set()
    gaps = [f"no test calls {each.name}" for each in FUNCTIONS if each.name not in used]
    for struct, fields in OPTIONS.items():
        found = set().union(*(fields_set(text, struct) for text in sources if struct in text))
        gaps += [f"no test sets {struct}.{each.name}" for each in fields if each.name not in found]
    print(f"{len(FUNCTIONS)} functions, {sum(map(len, OPTIONS.values()))} options")
    sys.exit("\n".join(gaps) or None)


main()
