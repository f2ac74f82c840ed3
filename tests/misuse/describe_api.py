"""Writes the table of api.h, with a row for each public function.

usage: describe_api.py OUTPUT.c
"""

import sys
from pathlib import Path

from public_api import FUNCTIONS, OPTIONS, Declaration, Function

# The results that a caller must free.
DISPOSERS = {
    "char *": "free",
    "wf_program *": "wf_program_free",
    "wf_profile *": "wf_profile_free",
    "wf_store *": "wf_store_free",
}


def options_of(parameter: Declaration) -> str | None:
    name = parameter.type.removeprefix("const ").removesuffix(" *")
    return name if name in OPTIONS else None


def call(function: Function) -> str:
    arguments = ", ".join(
        f"has_options ? &given->{each.name} : NULL" if options_of(each) else f"given->{each.name}"
        for each in function.parameters
    )
    text = f"{function.name}({arguments})"
    if function.result == "wf_status":
        return f"return {text};"
    disposer = "wf_graph_free" if function.name == "wf_graph_new" else "(void)"
    return f"{DISPOSERS.get(function.result, disposer)}({text}); return WF_OK;"


def describe(function: Function) -> str:
    name = function.name
    members = ""
    slots = ""
    for parameter in function.parameters:
        options = options_of(parameter)
        members += f"{options or parameter.type} {parameter.name}; "
        for each in OPTIONS[options] if options else [parameter]:
            path = (f"{parameter.name}." if options else "") + each.name + "[0]" * each.sizes
            slots += (
                f'    {{"{name}:{path}", "{each.type}", offsetof(arguments_of_{name}, {path}), '
                f"sizeof({each.type}), {int(options is not None)}}},\n"
            )
    return f"""
typedef struct {{ {members}char last_; }} arguments_of_{name};
_Static_assert(sizeof(arguments_of_{name}) <= API_MOST_BYTES, "api.h leaves room");
static const api_slot {name}_slots[] = {{
{slots}    {{0}}}};
static wf_status call_{name}(void *arguments, bool has_options) {{
    arguments_of_{name} *given = arguments;
    (void)given, (void)has_options;
    {call(function)}
}}
"""


def main() -> None:
    text = '#include <stdlib.h>\n\n#include "tests/misuse/api.h"\n'
    text += "".join(describe(function) for function in FUNCTIONS)
    text += "\nconst api_function api_functions[] = {\n"
    for result, name, _ in FUNCTIONS:
        text += f'    {{"{name}", "{result}", {name}_slots, call_{name}}},\n'
    Path(sys.argv[1]).write_text(text + "    {0}};\n")


main()
