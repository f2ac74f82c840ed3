"""Measure Weft against itself and against the machine, on the folder that compare.py --keep leaves.

object, dynamic  The time of the default object, and of the graph with a symbolic batch, over
                 that of the JIT. The aims are 1.05, and 1.10 in the mean.
threads          The time on one thread over that on all.
of FMA           The operations that --profile counts, as a share of the float32 FMA rate.
of memory        The bytes that it counts, as a share of the rate of a plain loop that reads and
                 writes arrays as large as the workload's.
peak, planned    The MB that the first run takes with its inputs, and the inputs, outputs and
                 arena together. The aim is 10% more. Sizes from data leave no plan.
weft run         Its ms, and those beyond starting, compiling, a first run and writing the outputs.
                 Then its peak MB, and its page faults, beyond those of only compiling.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

SOURCE = Path(__file__).resolve().parents[1]
MEGABYTE = 1e6
Command = list[str | Path]
# The heading and the format of each column.
COLUMNS = {
    "jit us": "10.1f",
    "object": "8.2f",
    "dynamic": "9.2f",
    "threads": "9.2f",
    "of FMA": "8.0%",
    "of memory": "11.0%",
    "peak": "8.1f",
    "planned": "9.1f",
    "weft run": "10.0f",
    "beyond": "8.0f",
    "MB": "7.1f",
    "faults": "8.0f",
}
WIDTHS = {heading: int(spec.split(".")[0]) for heading, spec in COLUMNS.items()}


class Usage(NamedTuple):
    ms: float
    peak_bytes: int
    faults: int


def usage_of(command: Command) -> Usage:
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise subprocess.CalledProcessError(os.waitstatus_to_exitcode(status), command)
    return Usage((time.perf_counter() - start) * 1e3, usage.ru_maxrss * 1024, usage.ru_minflt)


def build_for_this_machine(program: Path, *arguments: str | Path) -> Path:
    """Compiles the file in bench/ that has the program's name."""
    flags = ["-O3", "-march=native", "-ffp-contract=fast", "-pthread"]
    source = SOURCE / f"bench/{program.name}.c"
    subprocess.run(["cc", *flags, source, *arguments, "-o", program], check=True)
    return program


def measure_fma_rates(scratch: Path, *thread_counts: int) -> list[float]:
    """In float32 GFLOP/s."""
    program = build_for_this_machine(scratch / "fma_rate")
    return [float(subprocess.check_output([program, str(count)])) for count in thread_counts]


class Bench:
    def __init__(self, weft: Path, scratch: Path) -> None:
        self.weft, self.scratch = weft, scratch
        timing = [f"-I{SOURCE}", f"-I{SOURCE}/include", f"{SOURCE}/bench/timing.c", "-lm"]
        self.memory_rate = build_for_this_machine(scratch / "memory_rate", "-fopenmp", *timing)
        cpus = len(os.sched_getaffinity(0))
        self.one_fma_rate, self.fma_rate = measure_fma_rates(scratch, 1, cpus)
        self.start_ms = min(usage_of([weft, "--version"]).ms for _ in range(3))

    def time_model(self, folder: Path, graph: Command) -> dict[str, float]:
        build, model, program = self.weft.parent, self.scratch / "model.o", self.scratch / "timer"
        subprocess.run([self.weft, "compile", *graph, "-o", model], check=True)
        libraries = [f"-L{build}", f"-L{build}/bench", f"-Wl,-rpath,{build}"]
        libraries += ["-ltime_model", "-ltiming", "-lweft", "-lm"]
        subprocess.run(["cc", model, *libraries, "-o", program], check=True)
        return dict(json.loads(subprocess.check_output([program, folder])))

    def writing_ms(self, size: int) -> float:
        """From one small block, since a child's peak memory starts as this process's."""
        block, path = memoryview(bytes(1 << 20)), self.scratch / "written"
        start = time.perf_counter()
        with path.open("wb", buffering=0) as file:
            for done in range(0, size, len(block)):
                file.write(block[: size - done])
        seconds = time.perf_counter() - start
        path.unlink()
        return seconds * 1e3

    def measure_command(self, folder: Path, graph: Command, found: dict[str, float]) -> list[float]:
        inputs = [f"--input={path.stem}={path}" for path in folder.glob("x*.npy")]
        compiling = usage_of([self.weft, "dump", *graph, "--stage=asm"])
        with tempfile.TemporaryDirectory(dir=self.scratch) as results:
            running = usage_of([self.weft, "run", *graph, *inputs, f"--out-dir={results}"])
        explained = self.start_ms + found["compile_ms"] + found["first_us"] / 1e3
        explained += self.writing_ms(int(found["output_bytes"]))
        added = (running.peak_bytes - compiling.peak_bytes) / MEGABYTE
        return [running.ms, running.ms - explained, added, running.faults - compiling.faults]

    def measure(self, folder: Path) -> dict[str, float]:
        output_count = len(list(folder.glob("expected_*.npy")))
        graph: Command = [folder / "graph.pb", *(f"--output=y{i}" for i in range(output_count))]
        found = self.time_model(folder, graph)
        jit_us, arena = found["jit_us"], found.get("arena_bytes", float("nan"))
        ports = found["input_bytes"] + found["output_bytes"]
        # A GraphDef is mostly its weights.
        read = found["input_bytes"] + (folder / "graph.pb").stat().st_size
        written = found["output_bytes"] + found.get("arena_bytes", 0)
        memory_rate = float(subprocess.check_output([self.memory_rate, str(read), str(written)]))
        figures = [
            jit_us,
            *(found[f"{form}_us"] / jit_us for form in ("object", "dynamic", "one_thread")),
            found["flops"] / jit_us / 1e3 / self.fma_rate,
            (found["moved_bytes"] or ports) / jit_us / 1e3 / memory_rate,
            (found["input_bytes"] + found["added_bytes"]) / MEGABYTE,
            (ports + arena) / MEGABYTE,
            *self.measure_command(folder, graph, found),
        ]
        return dict(zip(COLUMNS, figures, strict=True))


def summarize(rows: dict[str, dict[str, float]]) -> None:
    for column, worst_of in ("object", max), ("dynamic", max), ("threads", min):
        mean = statistics.geometric_mean(row[column] for row in rows.values())
        worst, name = worst_of((row[column], name) for name, row in rows.items())
        print(f"{column}: {mean:.2f}x over {len(rows)}, worst {worst:.2f}x ({name})")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="what compare.py --keep left")
    parser.add_argument("only", nargs="*", help="workload names (default: all)")
    parser.add_argument("--weft", required=True, type=Path, help="the weft in a build folder")
    arguments = parser.parse_args()
    folders = sorted(path.parent for path in arguments.folder.glob("*/dynamic.pb"))
    if unknown := set(arguments.only) - {folder.name for folder in folders}:
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    folders = [folder for folder in folders if folder.name in (arguments.only or [folder.name])]
    if not folders:
        parser.error(f"{arguments.folder} has no workloads")
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.weft.resolve(), Path(scratch))
        scaling = bench.fma_rate / bench.one_fma_rate
        print(f"FMA rate: {bench.fma_rate:.0f} GFLOP/s, {scaling:.2f} times that of one thread")
        print(f"{'workload':24}", *(f"{name:>{width}}" for name, width in WIDTHS.items()), sep="")
        for folder in folders:
            try:
                row = rows[folder.name] = bench.measure(folder)
                line = "".join(format(row[name], spec) for name, spec in COLUMNS.items())
            except subprocess.CalledProcessError:
                line = "  failed"
            print(f"{folder.name:24}{line.replace('nan', '  -')}", flush=True)
    if rows:
        summarize(rows)
    return 0 if len(rows) == len(folders) else 1


if __name__ == "__main__":
    sys.exit(main())
