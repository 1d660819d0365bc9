#!/usr/bin/env python3
"""Times `trieconv record` beside a bare XRay handler, and beside uftrace.

usage: record.py BUILD_DIRECTORY
"""
import re
import resource
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
RUNS = 5
XRAY = "-fxray-instrument -fxray-instruction-threshold=1"
MOST_OVER_BARE = 1.6
LEAST_UNDER_UFTRACE = 3
MOST_CPU_NS = 16
LEAST_COLLECTOR_PACE = 2


class Workload(NamedTuple):
    name: str
    kind: str  # "XRay" or "hooks"
    compiler: str
    arguments: list[str]


SQLITE = "-w sqlite3.c shell.c -lm"
ORDERS = f"{HERE}/workloads/orders.cpp -pthread"
WORKLOADS = [
    Workload("SQLite", "XRay", f"clang-22 {XRAY} bare_handler.o {SQLITE}",
             [":memory:", ".read large.sql"]),
    Workload("orders", "XRay", f"clang++-22 {XRAY} bare_handler.o {ORDERS}",
             ["4", "8000"]),
    Workload("SQLite", "hooks", f"gcc -finstrument-functions {SQLITE}",
             [":memory:", ".read medium.sql"]),
    Workload("orders", "hooks", f"g++ -finstrument-functions {ORDERS}",
             ["4", "600"]),
]


class Cost(NamedTuple):
    wall: float
    cpu: float  # of all processes
    program_cpu: float


def measure(tracer: list[str], program: list[str], directory: Path) -> Cost:
    """Seconds of one run, with the last run's log already out of the way."""
    shutil.rmtree(directory / "uftrace.data", ignore_errors=True)
    is_ours = "log.bin" in tracer
    if is_ours:
        (directory / "log.bin").unlink(missing_ok=True)
        program = ["/usr/bin/time", "-o", "cpu", "-f", "%U %S", *program]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    start = time.perf_counter()
    subprocess.run([*tracer, *program], cwd=directory, check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    wall = time.perf_counter() - start
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    own = (directory / "cpu").read_text().split() if is_ours else []
    return Cost(wall, cpu, sum(map(float, own)))


def median(costs: list[Cost]) -> Cost:
    return Cost(statistics.median(cost.wall for cost in costs),
                statistics.median(cost.cpu for cost in costs),
                statistics.median(cost.program_cpu for cost in costs))


def prepare(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    if not (directory / "sqlite3.c").exists():
        subprocess.run([HERE / "fetch-sqlite.sh"], cwd=directory, check=True)
    script = (HERE / "workloads/database.sql").read_text()
    for name, rows in ("medium", "64000"), ("large", "110000"):
        (directory / f"{name}.sql").write_text(script.replace("16000", rows))
    subprocess.run(["clang-22", "-O2", "-c", f"-I{ROOT}/src",
                    f"-I{ROOT}/include", HERE / "bare_handler.c"],
                   cwd=directory, check=True)


def verdict(figure: str, target: float, met: bool) -> str:
    return f"{figure} ({target}: {'met' if met else 'MISSED'})"


def compare(workload: Workload, trieconv: str, directory: Path) -> list[str]:
    binary = f"./{workload.name}-{workload.kind}"
    if not (directory / binary).exists():
        subprocess.run([*workload.compiler.split(), "-O2", "-g", "-o", binary],
                       cwd=directory, check=True)
    is_xray = workload.kind == "XRay"
    tracers: list[list[str]] = [
        [],
        ["env", "BARE_HANDLER=1"] if is_xray
        else ["uftrace", "record", "--no-libcall", "--no-event"],
        [trieconv, "record", "-o", "log.bin"]]
    # They take turns, so that a busy spell does not fall on one of them.
    runs = [[measure(tracer, [binary, *workload.arguments], directory)
             for tracer in tracers] for _ in range(RUNS)]
    alone, peer, ours = (median([run[i] for run in runs]) for i in range(3))
    info = subprocess.check_output([trieconv, "info", "log.bin"],
                                   cwd=directory, text=True)
    events = int(re.findall(r"events +([\d,]+)\n", info)[0].replace(",", ""))
    ratio = (ours.wall - alone.wall) / (peer.wall - alone.wall)
    cpu_ns = (ours.cpu - alone.cpu) / events * 1e9
    pace = ours.program_cpu / (ours.cpu - ours.program_cpu)
    return [
        f"{workload.name}, {workload.kind}", f"{events / 1e6:.0f} M",
        *(f"{cost.wall:.2f} s" for cost in (alone, peer, ours)),
        verdict(f"{ratio:.2f}x the bare handler's", MOST_OVER_BARE,
                ratio <= MOST_OVER_BARE) if is_xray
        else verdict(f"uftrace's is {1 / ratio:.1f}x", LEAST_UNDER_UFTRACE,
                     1 / ratio >= LEAST_UNDER_UFTRACE),
        verdict(f"{cpu_ns:.1f} ns", MOST_CPU_NS, cpu_ns <= MOST_CPU_NS),
        verdict(f"{pace:.1f}x", LEAST_COLLECTOR_PACE,
                pace >= LEAST_COLLECTOR_PACE)]


def main(build: Path) -> None:
    directory = build / "bench" / "recording"
    prepare(directory)
    print("| Program | Events | Alone | Under the peer | Recorded "
          "| Added time | Added CPU an event | Collector beside a thread |")
    print("|---" * 8 + "|", flush=True)
    for workload in WORKLOADS:
        cells = compare(workload, str(build / "trieconv"), directory)
        print("| " + " | ".join(cells) + " |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
