"""Runs every snippet of a page in order, in one temporary folder, and compares what it prints.

usage: check_page.py BUILD_FOLDER PAGE...

docs/development.md has the rule by which snippets are marked.
"""

import json
import math
import os
import re
import shlex
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from pages import PROJECT_PATH, SOURCE, PageError, broken_links, missing_paths, read_snippets

WARNINGS = "-Wall -Wextra -Werror -Wno-unused-parameter -Wno-missing-field-initializers"
# Printed between a fragment and the ones that it continues, whose output was compared earlier.
CONTINUED = "@@ continued @@\n"
# In a fragment, these lines and definitions go outside main().
FILE_SCOPE = re.compile(
    r"^#[^\n]*\n|^static [^;={}]*\);\n"
    r"|^(?!(?:if|for|while|switch|do)\b)\w[^;={}]*\{\n.*?^\}[^\n]*\n",
    re.M | re.S,
)
FRAGMENT = """\
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <weft/graphdef.h>
#include <weft/npy.h>
#include <weft/weft.h>
#define wf_print(...) (wf_print(__VA_ARGS__) == WF_OK ? (void)0 : exit(1))
#define wf_print_with(...) (wf_print_with(__VA_ARGS__) == WF_OK ? (void)0 : exit(1))
#define STOP_AT_FAILURE if (error.code != WF_OK) {{ puts(error.message); return 1; }}
{definitions}
int main(void) {{
setvbuf(stdout, NULL, _IONBF, 0);
{declarations}
{statements}
}}
"""
NUMPY_TYPES = {"bool": "b", "int": "i", "uint": "u", "float": "f", "complex": "c", "string": "S"}
SYMBOLIC_SIZE = 2


def matches(shown, printed):
    """In what a page shows, `...` is any part of a line, and alone on a line is any lines."""
    pattern = "".join(
        r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line).replace(r"\.\.\.", ".*") + "\n"
        for line in map(str.rstrip, shown.rstrip().splitlines())
    )
    return re.fullmatch(pattern, "".join(f"{s.rstrip()}\n" for s in printed.rstrip().splitlines()))


def console_commands(code):
    return re.findall(r"^\$ ((?:.*\\\n)*.*)", code, re.M)


def program_of_fragment(code):
    statements = FILE_SCOPE.sub("", code)
    defaults = {
        r"wf_graph \*graph\b": "wf_graph *graph = wf_graph_new();",
        r"wf_error error\b": "wf_error error = {0};",
    }
    declarations = "".join(defaults[key] for key in defaults if not re.search(key, statements))
    if "wf_graph_free(graph)" not in statements:
        statements += "wf_graph_status(graph, &error);\n"
    statements = statements.replace("wf_error error;", "wf_error error = {0};")
    statements = statements.replace("&error);", "&error); STOP_AT_FAILURE")
    return FRAGMENT.format(
        definitions="".join(FILE_SCOPE.findall(code)),
        declarations=declarations,
        statements=statements + "}" * statements.count(CONTINUED.strip()),
    )


def npy_of_zeros(kind, bits, shape):
    width = int(bits or 8) // 8
    header = str({"descr": f"<{NUMPY_TYPES[kind]}{width}", "fortran_order": False, "shape": shape})
    start = b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header) + 1) + f"{header}\n".encode()
    return start + bytes(width * math.prod(shape))


class Session:
    """A folder that looks like a built checkout, and what the page has done in it so far."""

    def __init__(self, build, folder):
        self.build = build
        self.folder = folder
        self.fragment = ""
        for name in "include", "examples":
            shutil.copytree(SOURCE / name, folder / name)
        (folder / "build").mkdir()
        for pattern in "weft", "weft-targets", "libweft*", "examples":
            for product in build.glob(pattern):
                (folder / "build" / product.name).symlink_to(product)
        tools = self.write_tools(build)
        self.environment = os.environ | {
            "PATH": f"{tools}:{os.environ['PATH']}",
            "WEFT_SOURCE": str(SOURCE),
            "WEFT_BUILD": str(build),
        }

    def write_tools(self, build):
        """Commands for the PATH. The compilers are the build's own, with its sanitizers."""
        cache = dict(re.findall(r"^(\w+):\w+=(.*)", (build / "CMakeCache.txt").read_text(), re.M))
        cc = shutil.which(cache["CMAKE_C_COMPILER"])
        cxx = f"{cc} --driver-mode=g++" if "clang" in cc else shutil.which("c++")
        sanitizers = cache["WEFT_SANITIZE"]
        flags = "" if sanitizers in ("", "OFF") else f"-fsanitize={sanitizers}"
        commands = {
            "cc": f"{cc} {flags}",
            "c++": f"{cxx} {flags}",
            "python3": sys.executable,
            "weft": shlex.quote(str(build / "weft")),
        }
        tools = self.folder / ".tools"
        tools.mkdir()
        for name, command in commands.items():
            (tools / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
            (tools / name).chmod(0o755)
        return tools

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def shell(self, snippet, script, must_fail=False):
        result = subprocess.run(
            ["bash", "-e", "-c", script],
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        )
        if (result.returncode != 0) != must_fail:
            raise PageError(snippet.line, f"exit status {result.returncode}:\n{result.stdout}")
        return result.stdout

    # Each prepare_LANGUAGE checks a snippet as far as it can be without running it, and returns
    # the command that runs it.

    def prepare_c(self, snippet):
        code, flags, run = snippet.whole_code(), WARNINGS, "./snippet"
        if "int main(" not in code:
            if "continue" in snippet.marks:
                code = f'{self.fragment}{{ puts("{CONTINUED.strip()}");\n{code}'
            self.fragment = code
            code, flags = program_of_fragment(code), f"{flags} -Wno-unused"
            run = f"ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0 {run}"
        source = f"snippet.{snippet.language}"
        self.write(source, code)
        compiler = "cc" if snippet.language == "c" else "c++"
        link = '-Lbuild -lweft -lm -Wl,-rpath,"$PWD/build" -o snippet'
        link = "-fsyntax-only" if "not run" in snippet.marks else link
        self.shell(snippet, f"{compiler} {flags} -Iinclude {source} {link}")
        return run

    prepare_cpp = prepare_c

    def prepare_table(self, snippet):
        rows = re.findall(r"^\| `(wf_.*?)` \| `(.*?)`", snippet.code, re.M)
        if not rows:
            raise PageError(snippet.line, "no table of calls and results follows")
        snippet.language = "c"
        snippet.code = "".join(f"wf_print({call});\n" for call, _ in rows)
        snippet.output = "".join(f"{result.replace(' ', '')}\n" for _, result in rows)
        # Each value goes on one line, with no type and no spaces.
        values = r"sed -Ez 's/[[:space:]]//g; s/[a-z]+[0-9]*\[[^]]*\]/\n/g; s/^\n//'"
        return f"{self.prepare_c(snippet)} | {values}"

    def prepare_sh(self, snippet, code=None):
        code = code or snippet.whole_code()
        self.shell(snippet, f"bash -n -c {shlex.quote(code)}")
        for command in re.findall(r"\./dev (\w+)", code):
            if f"\ncommand_{command}() " not in (SOURCE / "dev").read_text():
                raise PageError(snippet.line, f"./dev has no command {command}")
        for path in re.findall(rf"(?<![\w/]){PROJECT_PATH}", code):
            if not (SOURCE / path).exists():
                raise PageError(snippet.line, f"{path} does not exist")
        return code

    def prepare_console(self, snippet):
        lines = [snippet.marks.get("before", ""), "trap 'failed=1' ERR; set +e"]
        for command in console_commands(snippet.code):
            # The prompt leaves $? as it was, for a command that shows it.
            lines += [f"(s=$?; printf '$ %s\\n' {shlex.quote(command)}; exit $s) && :", command]
        lines += ["set -e", snippet.marks.get("after", ""), "exit ${failed:-0}"]
        snippet.output = snippet.code
        return self.prepare_sh(snippet, "\n".join(lines))

    def prepare_weft(self, snippet):
        code = snippet.whole_code()
        if not re.search(r"^weft \d", code, re.M):
            code = f"weft 1\ngraph {{\n{code}}}\n"
        self.write("snippet.weft", code)
        if "not run" in snippet.marks:
            self.shell(snippet, "weft dump snippet.weft --stage=loops")
        command = ["weft", "run", "snippet.weft"]
        inputs = re.findall(r': ([a-z]+)(\d*)\[(.*)\] = input\("(.*?)"', code)
        for number, (kind, bits, sizes, name) in enumerate(inputs):
            sizes = [size.strip() for size in sizes.split(",") if size]
            shape = tuple(int(size) if size.isdigit() else SYMBOLIC_SIZE for size in sizes)
            (self.folder / f"snippet{number}.npy").write_bytes(npy_of_zeros(kind, bits, shape))
            command.append(f"--input={name}=snippet{number}.npy")
        return shlex.join(command)

    def prepare_python(self, snippet):
        self.write("snippet.py", snippet.whole_code())
        self.shell(snippet, "python3 -m py_compile snippet.py")
        return "python3 snippet.py"

    def prepare_diff(self, snippet):
        header, *hunks = re.split(r"^@@.*\n", snippet.code, flags=re.M)
        name = header.removeprefix("--- ").strip()
        text = (SOURCE / name).read_text()
        for hunk in hunks:
            old, new = (
                "".join(f"{line[1:]}\n" for line in hunk.splitlines() if line[:1] != other)
                for other in "+-"
            )
            if text.count(old) != 1:
                raise PageError(snippet.line, f"{name} must have this once:\n{old}")
            text = text.replace(old, new)
        self.write(name, text)
        for entry in json.loads((self.build / "compile_commands.json").read_text()):
            if Path(entry["file"]).resolve() == SOURCE / name:
                _, flags = entry["command"].split(" -o ")[0].split(maxsplit=1)
                return f"cc -I. -Iinclude {flags} -Werror -fsyntax-only {name}"
        return "true"

    def prepare_cmake(self, snippet):
        self.write("snippet.cmake", f"if(FALSE)\n{snippet.whole_code()}endif()\n")
        self.shell(snippet, "cmake -P snippet.cmake")

    def prepare_text(self, snippet):
        return None

    def save(self, snippet, later):
        name = snippet.marks["file"]
        self.write(name, snippet.whole_code())
        users = [other.whole_code() for other in later if "not run" not in other.marks]
        users += [other.whole_code() for other in later if "file" in other.marks]
        wanted = "cmake " if Path(name).name == "CMakeLists.txt" else Path(name).name
        if snippet.output is not None or not any(wanted in code for code in users):
            raise PageError(snippet.line, f"no later snippet that runs uses {name}")

    def check(self, snippet, later):
        if "file" in snippet.marks:
            self.save(snippet, later)
            return
        command = getattr(self, f"prepare_{snippet.language}")(snippet)
        if "not run" in snippet.marks:
            return
        if command is None:
            raise PageError(snippet.line, 'this needs the mark "file" or "not run"')
        printed = self.shell(snippet, command, "fails" in snippet.marks).split(CONTINUED)[-1]
        if snippet.output is not None and not matches(snippet.output, printed):
            raise PageError(snippet.line, f"the page differs from the real output:\n{printed}")


def faults_of(build, page):
    yield from broken_links(page)
    yield from missing_paths(page)
    try:
        snippets = read_snippets(page.read_text())
    except PageError as fault:
        yield fault
        return
    with tempfile.TemporaryDirectory() as folder:
        session = Session(build, Path(folder))
        for number, snippet in enumerate(snippets):
            try:
                session.check(snippet, snippets[number + 1 :])
            except PageError as fault:
                yield fault


def main(build, *pages):
    status = 0
    for page in pages:
        for fault in faults_of(Path(build).resolve(), Path(page)):
            print(f"{page}:{fault.line}: {fault}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
