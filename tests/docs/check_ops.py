"""Checks the tables of docs/ops.md against the headers and the importer's tables."""

import re
import sys

from pages import SOURCE

# Their functions take tensors, but add nothing to a graph.
OTHER_HEADERS = {"arguments.h", "eval.h"}
# The importer handles these before it looks in its tables.
UNTABLED_OPS = {"Placeholder", "PartitionedCall", "StatefulPartitionedCall"}


def declared_calls():
    """Each operation's name, and its call as the page shows it, with the fields of its options."""
    headers = sorted((SOURCE / "include/weft").glob("*.h"))
    text = "".join(header.read_text() for header in headers if header.name not in OTHER_HEADERS)
    text = re.sub(r"//.*", "", text)
    options = {
        name: "{" + ", ".join(re.findall(r"(\w+)(?:\[\d\])*;", fields)) + "}"
        for name, fields in re.findall(r"typedef struct (\w+_options) \{(.*?)\}", text, re.S)
    }
    calls = {}
    for declaration in re.finditer(r"^WF_API [^(;]*\b(wf_\w+)\((.*?)\)", text, re.M | re.S):
        if re.search(r"\bwf_(tensor|list)\b|void \w+\(wf_graph \*graph,", declaration[0]):
            words = [re.findall(r"\w+", parameter) for parameter in declaration[2].split(",")]
            arguments = ", ".join(options.get(kind, name) for *_, kind, name in words)
            calls[declaration[1]] = f"{declaration[1]}({arguments})"
    return calls


def imported_ops():
    """Each GraphDef op, and the public function that its row names, if it names one."""
    text = "".join(path.read_text() for path in (SOURCE / "frontend/graphdef").glob("*.c"))
    tables = "".join(re.findall(r"^const graphdef_op \w+\[\] = \{.*?^\};", text, re.M | re.S))
    rows = re.findall(r'^    \{"(\w+)",(?:[^{}]*= (wf_\w+))?', tables, re.M)
    return dict(rows) | dict.fromkeys(UNTABLED_OPS, "")


def faults_of(page):
    calls, ops = declared_calls(), imported_ops()
    rows = re.findall(r"^\| (?:`((wf_\w+)\(.*?\))` )?\|[^|]*\|([^|]*)\| [^|]+ \|$", page, re.M)
    shown = [call for call, _, _ in rows if call]
    for call in calls.values():
        if shown.count(call) != 1:
            yield f"needs one row for `{call}`"
    for call in set(shown) - set(calls.values()):
        yield f"no header declares `{call}`"
    listed = {op: name for _, name, cell in rows for op in re.findall(r"`(\w+)`", cell)}
    for op, function in ops.items():
        if op not in listed or function not in ("", listed[op]):
            yield f"needs the GraphDef op `{op}` in the row of {function or 'its function'}"
    for op in listed.keys() - ops.keys():
        yield f"the importer has no op `{op}`"


if __name__ == "__main__":
    faults = [f"docs/ops.md: {fault}" for fault in faults_of((SOURCE / "docs/ops.md").read_text())]
    sys.exit("\n".join(faults) or 0)
