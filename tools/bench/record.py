#!/usr/bin/env python3
"""Compares the time that `trieconv record` and `uftrace record` add to a program.

usage: record.py BUILD_DIRECTORY
"""
import pathlib
import shutil
import subprocess
import sys
import tempfile
import time

WORKLOAD = pathlib.Path(__file__).resolve().parent / "workloads/images.c"
ROUNDS = "10"
RUNS = 5


def seconds(command, directory):
    """Times one run, with the last run's log already out of the way."""
    shutil.rmtree(directory / "uftrace.data", ignore_errors=True)
    start = time.perf_counter()
    subprocess.run(command, cwd=directory, check=True)
    return time.perf_counter() - start


def main(build):
    program = ["./images", ROUNDS]
    commands = {
        "not recorded": program,
        "uftrace record": ["uftrace", "record", "--no-libcall", "--no-event", *program],
        "trieconv record": [build / "trieconv", "record", "-o", "log.bin", *program],
    }
    with tempfile.TemporaryDirectory(dir=build) as name:
        directory = pathlib.Path(name)
        subprocess.run(["gcc", "-O2", "-g", "-finstrument-functions", WORKLOAD, "-lm", "-o",
                        directory / "images"], check=True)
        # The commands take turns, so that a busy spell does not fall on one of them.
        runs = [[seconds(command, directory) for command in commands.values()] for _ in range(RUNS)]
    best = [min(times) for times in zip(*runs)]
    alone, uftrace, _ = best
    print(f"| Command | Best of {RUNS} | Added | Of what uftrace adds |\n|---|--:|--:|--:|")
    for label, total in zip(commands, best):
        added = total - alone
        print(f"| {label} | {total:.3f} s | {added:.3f} s | {added / (uftrace - alone):.0%} |")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(pathlib.Path(sys.argv[1]).resolve())
