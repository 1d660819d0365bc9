#!/usr/bin/env python3
"""Times the commands on logs of extreme shapes, and prints a table for docs/performance.md.

usage: scale.py BUILD_DIRECTORY [WORD...]      only the rows that hold every WORD
"""
import struct
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TRIECONV = Path(sys.argv[1]).resolve() / "trieconv"
WORDS = sys.argv[2:]

SIZE = 100_000
MOST_SECONDS, MOST_MEGABYTES = 2, 256
PATIENCE_SECONDS = 20

WITH_TARGET = ["account", "convert"]
OTHERS = ["convert -f totals", "convert -f perfetto", "convert -f speedscope", "convert -f pprof",
          "convert -f packed", "convert -f yaml", "convert -f raw", "stack", "stack -f tree",
          "stack -f html", "account --per-thread", "graph", "diff {log}", "info"]
# These write each stack in full, so their output is quadratic in the depth.
WHOLE_STACKS = {"stack", "convert -f pprof"}

ENTER, EXIT = 0, 1
MANY = range(2, SIZE + 2)


def calls(*functions):
    """Each function calls the next."""
    return [(ENTER, f) for f in functions] + [(EXIT, f) for f in reversed(functions)]


def inside_main(events):
    return [(ENTER, 1), *events, (EXIT, 1)]


# name, whether its stacks are deep, and what makes its threads, each a list of (kind, function)
SHAPES = [
    ("depth 100,000, one function", True, lambda: [calls(*[1] * SIZE)]),
    ("depth 100,000, all different", True, lambda: [calls(*MANY)]),
    ("100,000 callees", False, lambda: [inside_main(event for f in MANY for event in calls(f))]),
    ("100,000 threads", False, lambda: [calls(1, 2)] * SIZE),
    ("100,000 threads that skip a frame", False, lambda: [inside_main([(ENTER, 2)])] * SIZE),
    ("100,000 stray exits", False, lambda: [inside_main((EXIT, f) for f in MANY)]),
    ("100,000 stray exits at depth 100,000", True,
     lambda: [[(ENTER, 1)] * SIZE + [(EXIT, f) for f in MANY] + [(EXIT, 1)] * SIZE]),
    ("100,000 exits with no entry", True, lambda: [[(EXIT, f) for f in MANY]]),
]

PID, STEP_TICKS, FDR_BUFFER_EVENTS = 1, 10, 2000


def header(version, mode):
    return struct.pack("<HHIQQ8x", version, mode, 3, 10**9, 16384)


def basic_log(threads):
    yield header(3, 0)
    for tid, events in enumerate(threads, 1):
        for i, (kind, function) in enumerate(events):
            yield struct.pack("<3xBIQII8x", kind, function, (tid + i) * STEP_TICKS, tid, PID)


def fdr_log(threads):
    def metadata(kind, layout, *fields):
        return struct.pack("<B" + layout, 2 * kind + 1, *fields).ljust(16, b"\0")

    new_buffer, new_cpu, wall_time, extents, process = 0, 2, 4, 7, 9
    yield header(5, 1)
    for tid, events in enumerate(threads, 1):
        for first in range(0, len(events), FDR_BUFFER_EVENTS):
            buffer = b"".join([
                metadata(new_buffer, "I", tid), metadata(wall_time, "QI", 0, 0),
                metadata(process, "I", PID), metadata(new_cpu, "HQ", 0, (tid + first) * STEP_TICKS),
                *(struct.pack("<II", function << 4 | kind << 1, STEP_TICKS)
                  for kind, function in events[first:first + FDR_BUFFER_EVENTS])])
            yield metadata(extents, "Q", len(buffer)) + buffer


def measure(command, log):
    """Wall seconds and peak resident megabytes of one run. Infinite seconds if it fails."""
    start = time.perf_counter()
    run = subprocess.run(["/usr/bin/time", "-f", "%M", "timeout", str(PATIENCE_SECONDS), TRIECONV,
                          *command.format(log=log).split(), log],
                         stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    seconds = time.perf_counter() - start if run.returncode == 0 else float("inf")
    return seconds, int(run.stderr.split()[-1]) * 1024 / 1e6


def show(seconds, megabytes):
    return f"{seconds:.2f} s, {megabytes:.0f} MB" if seconds < float("inf") else "failed"


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def measure_log(shape, mode, log, is_deep):
    ours = [measure(command, log) for command in WITH_TARGET]
    others = {command: measure(command, log) for command in OTHERS
              if not (is_deep and command in WHOLE_STACKS)}
    slowest = max(others, key=others.get)
    met = all(seconds < MOST_SECONDS and megabytes < MOST_MEGABYTES for seconds, megabytes in ours)
    row(shape, mode, *(show(*result) for result in ours),
        f"{MOST_SECONDS} s, {MOST_MEGABYTES} MB: {'met' if met else 'MISSED'}",
        f"`{slowest.removesuffix(' {log}')}`: {show(*others[slowest])}")


def main():
    headings = ["Shape", "Log", *(f"`{command}`" for command in WITH_TARGET), "Target",
                "Slowest other command"]
    print()
    row(*headings)
    row(*["---"] * len(headings))
    with tempfile.NamedTemporaryFile() as log:
        for shape, is_deep, make_threads in SHAPES:
            for mode, encode in ("basic", basic_log), ("FDR", fdr_log):
                if all(word in f"{shape} {mode}" for word in WORDS):
                    Path(log.name).write_bytes(b"".join(encode(make_threads())))
                    measure_log(shape, mode, log.name, is_deep)


main()
