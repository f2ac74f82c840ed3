"""Time every operation in Weft and in its peers, and print the worst ratios first.

The peers are NumPy and PyTorch, or TensorFlow for an operation that they lack. Each contender runs
in its own process. A time is the median call from Python, allocating the result included, and a
peer counts only if a sample of its result agrees with Weft's. The cases are in ops/.

Run it with ./dev ops, or with the Python whose path install-peers prints.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from compare import ENVIRONMENT_OF, environment
from ops.table import NO_WORK, OPS, Case, cases
from worker import Row, agrees

BENCH = Path(__file__).resolve().parent
PEERS = ("numpy", "torch", "tf")
# Its NumPy brings no library that could stand in for one of Weft's.
SYSTEM_PYTHON = Path("/usr/bin/python3")
LEAST_RATIO = 0.8

Rows = dict[str, Row]  # by the name of the case


def ops_without_a_case() -> set[str]:
    headers = BENCH.parent / "include/weft"
    text = "".join(path.read_text() for path in [*headers.glob("*_ops.h"), headers / "ragged.h"])
    declared = set(re.findall(r"WF_API[^(;]*\bwf_(\w+)\(", text))
    timed = set(re.findall(r"\bwf_(\w+)\(", " ".join(op.weft for op in OPS.values())))
    return declared - timed - NO_WORK


def time_contender(arguments: argparse.Namespace, contender: str, chosen: list[Case]) -> Rows:
    if not chosen:
        return {}
    python = SYSTEM_PYTHON
    if contender != "weft" and not arguments.check:
        python = Path(sys.executable).parents[2] / ENVIRONMENT_OF[contender] / "bin/python"
    settings = {
        "library": str(Path(arguments.weft).resolve().with_name("libweft.so")),
        "dynamic": arguments.dynamic,
        "threads": arguments.threads,
        "cpu": arguments.cpu,
        "dump": arguments.dump,
        "seconds": 0 if arguments.check else arguments.seconds,
    }
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(
            [python, "-m", "ops.worker", contender, json.dumps(settings)],
            input=json.dumps(chosen),
            cwd=BENCH,
            env=environment(Path(scratch)),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
        )
    return {
        case.name(): json.loads(line)
        for case, line in zip(chosen, done.stdout.splitlines(), strict=True)
    }


def time_peers(arguments: argparse.Namespace, chosen: list[Case]) -> dict[str, Rows]:
    """Takes from --keep the times of those cases whose definitions have not changed."""
    results: dict[str, Rows] = {}
    for peer in PEERS[:1] if arguments.check else PEERS:
        files = {
            case: Path(arguments.keep, f"{case.name()} {peer}.json") if arguments.keep else None
            for case in chosen
            if getattr(OPS[case.op], peer)
        }
        definitions = {case: [OPS[case.op].operands, getattr(OPS[case.op], peer)] for case in files}
        rows = results[peer] = {}
        for case, file in files.items():
            row = json.loads(file.read_text()) if file and file.exists() else {}
            if row.get("definition") == definitions[case]:
                rows[case.name()] = row
        missing = [case for case in files if case.name() not in rows]
        rows |= time_contender(arguments, peer, missing)
        for case in missing:
            if file := files[case]:
                file.write_text(json.dumps(rows[case.name()] | {"definition": definitions[case]}))
    return results


def same_result(case: Case, weft: Row, peer: Row) -> bool:
    if "error" in peer or weft["shape"] != peer["shape"]:
        return False
    samples = [[np.array(row["sample"])] for row in (weft, peer)]
    return agrees(samples[0], samples[1], OPS[case.op].mismatch)


def judge(case: Case, weft: Row, peers: dict[str, Row]) -> tuple[float, str]:
    """The ratio, which is 0 for a failure, and the rest of the line."""
    if "error" in weft:
        return 0, weft["error"]
    times = {peer: row["median_us"] for peer, row in peers.items() if same_result(case, weft, row)}
    if not times:
        reasons = (f"{peer}: {row.get('error', 'differs')}" for peer, row in peers.items())
        return 0, f"no peer agrees ({'; '.join(reasons)})"
    others = (f"{peer} {times[peer]:.1f}" if peer in times else f"{peer} failed" for peer in peers)
    ratio = min(times.values()) / weft["median_us"]
    return ratio, f"{ratio:7.2f}{weft['median_us']:11.1f}  {', '.join(others)}"


def report(verdicts: dict[Case, tuple[float, str]], lines: int) -> None:
    print(f"{'operation, dtype, shape and axis':60}{'ratio':>7}{'weft us':>11}  peers (us)")
    for case in sorted(verdicts, key=lambda case: verdicts[case])[:lines]:
        print(f"{case.name():60}{verdicts[case][1]}")
    for count in sorted({case.count for case in verdicts}):
        ratios = [ratio for case, (ratio, _) in verdicts.items() if case.count == count and ratio]
        if ratios:
            print(
                f"{count:,} elements: {statistics.geometric_mean(ratios):.2f}x over {len(ratios)}, "
                f"median {statistics.median(ratios):.2f}x, worst {min(ratios):.2f}x, "
                f"{sum(ratio < LEAST_RATIO for ratio in ratios)} under {LEAST_RATIO}x"
            )


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("only", nargs="*", help="families, or patterns for the start of a line (default: all)")
    add("--weft", required=True, help="the weft program, beside which is libweft.so")
    add("--elements", default="100,100000,10000000", help="the sizes (default: %(default)s)")
    add("--lines", type=int, default=50, help="how many cases to print (default: %(default)s)")
    add("--seconds", type=float, default=0.01, help="to time each for (default: %(default)s)")
    add("--keep", help="a folder of the peers' times, which are measured only if it lacks them")
    add("--dynamic", action="store_true", help="leave the first size of Weft's inputs unknown")
    add("--threads", type=int, default=0, help="for Weft (default: one for each CPU)")
    add("--cpu", default="native", help="Weft's CPU level")
    add("--dump", help="also print this stage of each case, or its report")
    add("--check", action="store_true", help="time nothing, and compare with the system's NumPy")
    return parser


def is_chosen(case: Case, only: list[str]) -> bool:
    family = OPS[case.op].family
    return not only or any(word == family or re.match(word, case.name()) for word in only)


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    if missing := ops_without_a_case():
        sys.exit(f"these operations have no case: {', '.join(sorted(missing))}")
    counts = map(int, arguments.elements.split(","))
    chosen = [case for count in counts for case in cases(count) if is_chosen(case, arguments.only)]
    peers = time_peers(arguments, chosen)
    if arguments.check:
        able = {name for name, row in peers["numpy"].items() if "error" not in row}
        chosen = [case for case in chosen if case.name() in able]
    if not chosen:
        parser.error("there is nothing to time")
    weft = time_contender(arguments, "weft", chosen)
    verdicts = {}
    for case in chosen:
        name = case.name()
        others = {peer: rows[name] for peer, rows in peers.items() if name in rows}
        verdicts[case] = judge(case, weft[name], others)
    failures = {case: verdict for case, verdict in verdicts.items() if verdict[0] == 0}
    report(failures if arguments.check else verdicts, arguments.lines)
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
