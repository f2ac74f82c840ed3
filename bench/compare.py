"""Time Weft beside its peers on the same work, in one run, and check every result.

Each peer runs in its own process, with its inputs already in its own format, after a warm-up. A
time is the median call over 0.4 s, allocating the outputs included, and it counts only if the
result is right. The ratio is the fastest peer's time over Weft's, so above 1 is a win.

Run it with ./dev bench, or with the Python whose path install-peers prints.
"""

import argparse
import json
import os
import runpy
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from training import differentiate
from worker import Row, agrees, expected
from workloads import WORKLOADS

# The folder, beside that of this Python, which has each family. TensorFlow comes first because it
# writes the graphs and the expected results.
ENVIRONMENT_OF = {
    "tf": "tf",
    "arrow": "tf",
    "jax": "jax",
    "numpy": "jax",
    "numexpr": "jax",
    "torch": "torch",
}
WEFT_TIMEOUT_SECONDS = 300


def environment(scratch: Path) -> dict[str, str]:
    inherited = {key: value for key, value in os.environ.items() if not key.startswith("OPENBLAS_")}
    return inherited | {
        # Everyone keeps freed memory, so that nobody is timed on page faults.
        "MALLOC_MMAP_MAX_": "0",
        "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
        "MALLOC_ARENA_MAX": "1",
        "TF_CPP_MIN_LOG_LEVEL": "3",
        "TF_ENABLE_ONEDNN_OPTS": "1",
        "TORCHINDUCTOR_FREEZING": "1",
        "TORCHINDUCTOR_VEC_ISA_OK": "1",
        "TORCHINDUCTOR_CACHE_DIR": str(scratch / "inductor"),
        "PYTHONDONTWRITEBYTECODE": "1",
        "PYTHONPATH": str(Path(__file__).resolve().parents[1] / "examples"),  # for export_graph
    }


def time_family(
    arguments: argparse.Namespace, family: str, names: list[str], root: Path
) -> list[Row]:
    python = Path(sys.executable).parents[2] / ENVIRONMENT_OF[family] / "bin/python"
    worker = Path(__file__).with_name("worker.py")
    settings = [str(root), str(arguments.seed), str(arguments.dynamic), arguments.extra]
    command = [str(python), str(worker), family, *settings, *names]
    done = subprocess.run(command, env=environment(root), capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"the {family} peer failed:\n{done.stderr[-2000:]}")
    return [json.loads(line) for line in done.stdout.splitlines() if line.startswith("{")]


def time_weft(weft: str, folder: Path) -> Row:
    row = {"workload": folder.name, "peer": "weft"}
    want = expected(folder)
    job = [f"--input={path.stem}={path}" for path in sorted(folder.glob("x*.npy"))]
    if (folder / "loss.pb").exists():
        job += [str(folder / "graph.weft"), f"--variables={folder / 'variables.safetensors'}"]
        writing_results = differentiate(weft, folder)
    else:
        job += [str(folder / "graph.pb"), *(f"--output=y{index}" for index in range(len(want)))]
        writing_results = [weft, "run", *job, f"--out-dir={folder}"]
    for command in (writing_results, [weft, "bench", *job, "--json"]):
        done = subprocess.run(
            command,
            env=environment(folder),
            capture_output=True,
            text=True,
            timeout=WEFT_TIMEOUT_SECONDS,
        )
        if done.returncode != 0:
            return row | {"error": done.stderr.strip()[:100] or f"exit {done.returncode}"}
    got = [np.load(folder / f"y{index}.npy") for index in range(len(want))]
    allowances = map(float, (folder / "mismatch").read_text().split())
    return {**row, **json.loads(done.stdout), "correct": agrees(got, want, *allowances)}


def best_rounds(rows: Iterable[Row]) -> list[Row]:
    """Each contender's fastest round, or a round that it got wrong."""
    ordered = sorted(rows, key=lambda row: (not row.get("correct"), -row.get("median_us", 0)))
    return list({(row["workload"], row["peer"]): row for row in ordered}.values())


def report_workload(name: str, contenders: dict[str, Row]) -> float | None:
    """Prints a line, and returns the ratio if Weft and some peer were both right."""
    right = {peer: row["median_us"] for peer, row in contenders.items() if row.get("correct")}
    weft_us = right.pop("weft", None)
    weft = contenders.get("weft", {})
    ratio = min(right.values()) / weft_us if weft_us and right else None
    jax_ms = contenders.get("jax", {}).get("first_ms")
    jax_column = f"{jax_ms:14.1f}" if jax_ms else " " * 14
    if weft_us:
        columns = f"{weft_us:10.1f}{ratio or np.nan:7.2f}{weft['compile_ms']:12.1f}{jax_column}"
    elif weft:
        columns = f"  {weft.get('error', 'WRONG RESULT')}"
    else:
        columns = " " * 29 + jax_column
    peers = [f"{peer} {right[peer]:.0f}" for peer in sorted(right, key=lambda peer: right[peer])]
    peers += [f"{peer} failed" for peer in contenders if peer != "weft" and peer not in right]
    print(f"{name:24}{columns}  {', '.join(peers)}")
    return ratio


def report_compile_times(names: list[str], rows: list[Row]) -> None:
    right = {(row["workload"], row["peer"]): row for row in rows if row.get("correct")}
    shares = [
        right[name, "weft"]["compile_ms"] / right[name, "jax"]["first_ms"]
        for name in names
        if (name, "weft") in right and (name, "jax") in right
    ]
    if shares:
        median = statistics.median(shares)
        print(f"compiling: median {median:.2f} of JAX's first call, over {len(shares)}")


def report(names: list[str], rows: list[Row]) -> int:
    """Prints the table and the means, and returns how many workloads Weft failed."""
    print(
        f"{'workload':24}{'weft us':>10}{'ratio':>7}{'compile ms':>12}{'jax first ms':>14}"
        "  peers, fastest first (us)"
    )
    ratios: dict[str, list[float]] = {}
    for name in names:
        ratio = report_workload(name, {row["peer"]: row for row in rows if row["workload"] == name})
        if ratio is not None:
            ratios.setdefault(WORKLOADS[name].group, []).append(ratio)
    for group, values in ratios.items():
        print(f"{group}: {statistics.geometric_mean(values):.2f}x over {len(values)}")
    failed = sum(row["peer"] == "weft" and not row.get("correct") for row in rows)
    counted = [ratio for group, values in ratios.items() if group != "latency" for ratio in values]
    if counted:
        print(
            f"overall: {statistics.geometric_mean(counted):.2f}x over {len(counted)}, "
            f"median {statistics.median(counted):.2f}x, worst {min(counted):.2f}x, {failed} failed"
        )
    report_compile_times(names, rows)
    return failed


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("only", nargs="*", help="workload or group names (default: all)")
    add("--weft", help="the weft program; without it, only the peers are timed")
    add("--seed", type=int, default=0, help="other than 0: move every size by up to 30%%")
    add("--dynamic", action="store_true", help="leave the batch size unknown in Weft's graphs")
    add("--keep", help="folder in which to leave graphs, inputs and results.json, for profiling")
    add("--reuse", action="store_true", help="time Weft alone, against the times left in --keep")
    add("--rounds", type=int, default=1, help="repeat everything and keep each contender's best")
    add("--extra", default="", help="a Python file that adds workloads")
    return parser


def compare(arguments: argparse.Namespace, names: list[str], root: Path) -> list[Row]:
    peers_file = root / "peers.json"
    rows: list[Row] = json.loads(peers_file.read_text()) if arguments.reuse else []
    for _ in range(arguments.rounds):
        for family in [] if arguments.reuse else ENVIRONMENT_OF:
            rows += time_family(arguments, family, names, root)
        for name in names if arguments.weft else []:
            rows.append(time_weft(arguments.weft, root / name))
    rows = best_rounds(rows)
    (root / "results.json").write_text(json.dumps(rows, indent=1))
    if not arguments.reuse:
        peers_file.write_text(json.dumps([row for row in rows if row["peer"] != "weft"], indent=1))
    return rows


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    if arguments.extra:
        runpy.run_path(arguments.extra)
    only = set(arguments.only)
    unknown = only - set(WORKLOADS) - {entry.group for entry in WORKLOADS.values()}
    if unknown:
        parser.error(f"no such workload or group: {', '.join(sorted(unknown))}")
    if arguments.reuse and not (arguments.keep and Path(arguments.keep, "peers.json").exists()):
        parser.error("--reuse needs the --keep folder of an earlier run")
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    names = [name for name, entry in WORKLOADS.items() if not only or {name, entry.group} & only]
    with tempfile.TemporaryDirectory() as scratch:
        rows = compare(arguments, names, Path(arguments.keep or scratch).resolve())
    return 1 if report(names, rows) else 0


if __name__ == "__main__":
    sys.exit(main())
