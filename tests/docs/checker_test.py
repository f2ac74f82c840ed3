"""The checker finds each kind of fault, so that a page's passing means something.

usage: checker_test.py BUILD_FOLDER
"""

import sys
import tempfile
from pathlib import Path

from check_page import faults_of

# A page, and part of the one fault that it has.
CASES = [
    ("Text\n\n    true\n", "put code in a ``` fence"),
    ("```\ntrue\n```\n", "language ''"),
    ("```bash\ntrue\n```\n", "language 'bash'"),
    ("```text\nweft run GRAPH\n```\n", "needs the mark"),
    ("<!-- skip -->\n```sh\ntrue\n```\n", "unknown mark"),
    ("<!-- file: a.c -->\n```c\nint a;\n```\n", "no later snippet that runs uses a.c"),
    ("<!-- not run: slow -->\n```sh\n./dev absent\n```\n", "no command absent"),
    ("<!-- not run: slow -->\n```c\nwf_absent();\n```\n", "wf_absent"),
    ("```sh\nfalse\ntrue\n```\n", "exit status 1"),
    ("<!-- fails -->\n```sh\ntrue\n```\n", "exit status 0"),
    ("```console\n$ false\n$ true\n```\n", "exit status 1"),
    ("```console\n$ echo 1; echo 2\n1\n```\n", "differs from the real output"),
    ('```c\nputs("1");\n```\n```output\n2\n```\n', "differs from the real output"),
    ('```c\nwf_input(graph, "x", WF_BOOL, "-1");\n```\n', "cannot be negative"),
    ('```c\nwf_print(wf_input(graph, "x", WF_BOOL, ""));\n```\n', "FAILED_PRECONDITION"),
    ("```weft\n%x = absent()\n```\n", "no primitive named absent"),
    ("<!-- results\n;\n-->\n| `wf_scalar_int(graph, 1)` | `2` |\n", "differs from the real output"),
    ("```diff\n--- README.md\n@@\n-absent\n```\n", "must have this once"),
    ("See `ir/absent.c`.\n", "ir/absent.c does not exist"),
    ("# Here\n\n[a](#here) [b](#there)\n", "broken link (#there)"),
]

with tempfile.TemporaryDirectory() as folder:
    page = Path(folder) / "page.md"
    for text, part in CASES:
        page.write_text(text)
        faults = [str(fault) for fault in faults_of(Path(sys.argv[1]).resolve(), page)]
        assert len(faults) == 1 and part in faults[0], (text, faults)
