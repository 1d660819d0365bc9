#!/usr/bin/env python3
"""Times trieconv beside its peers, and prints the tables of docs/performance.md.

usage: bench.py BUILD_DIRECTORY [WORD...]      only the rows that hold every WORD
"""
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = Path(sys.argv[1]).resolve()
WORDS = sys.argv[2:]
LOGS = BUILD / "bench" / "logs"
PROGRAMS = ["images", "orders", "script", "database"]
TENFOLD = ["images", "orders"]
TINY = HERE.parent.parent / "fixtures" / "clang22"

FLAME = "stack -k --all-stacks --stack-format=flame --aggregate-threads"

# job, our command, our backend, llvm-xray's command, {log mode: least speed-up}, most megabytes
AGAINST_LLVM = [
    ("folded", "stack --merge-threads", "folded", FLAME, {"basic": 22, "fdr": 70}, 64),
    ("Chrome JSON", "convert", "chrome", "convert -y -f trace_event", {"fdr": 150}, 64),
    ("account", "account", "account-text", "account -k -d", {"basic": 15}, 128),
    ("graph", "graph -e sum", "graph", "graph -k -d -e sum", {"basic": 10}, 128),
    ("YAML", "convert -f yaml", "yaml", "convert -y -f yaml", {"basic": 10}, 64),
    ("raw", "convert -f raw", "raw", "convert -f raw", {"basic": 10}, 64),
]

FILTERS = "--from 1ms --to 9s --focus . --hide alloc --max-depth 30"

# job, its command, the job beside it, that one's command, the greatest ratio of their times
AGAINST_OURSELVES = [
    ("Perfetto", "convert -f perfetto", "Chrome JSON", "convert", 1),
    ("speedscope", "convert -f speedscope", "Chrome JSON", "convert", 1),
    ("pprof", "convert -f pprof", "folded", "stack", 1.2),
    ("HTML", "stack -f html", "folded", "stack", 1.2),
    ("filtered folded", f"stack {FILTERS}", "folded", "stack", 1.2),
    ("filtered Chrome JSON", f"convert {FILTERS}", "Chrome JSON", "convert", 1.2),
]

ON_EVERY_INPUT = ["stack", "account", "convert"]
INPUTS = {
    "basic": "cat database.basic",
    "FDR": "cat database.fdr",
    "FDR, zstd": "zstd -c database.fdr",
    "FDR, gzip": "gzip -c database.fdr",
    "packed": "trieconv convert -q -m database database.fdr -f packed",
    "Chrome JSON": "trieconv convert -q -m database database.fdr",
    "YAML": "trieconv convert -q -m database database.fdr -f yaml",
}


def run(command):
    """Wall seconds of a command that must succeed, its output discarded."""
    start = time.perf_counter()
    subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def median_seconds(measure):
    """Of as many runs as fit in about three seconds, from 3 to 21."""
    times = []
    while len(times) < 3 or (sum(times) < 3 and len(times) < 21):
        times.append(measure())
    return statistics.median(times)


def seconds(command):
    return median_seconds(lambda: run(command.split()))


def alternated(*commands):
    """Medians of runs taken in turn, so that a drift in the machine's speed meets all alike."""
    rounds = [[run(command.split()) for command in commands] for _ in range(9)]
    return [statistics.median(times) for times in zip(*rounds)]


def measure_once(command):
    """Seconds, and peak resident megabytes, mapped pages included."""
    report = LOGS / "memory"
    taken = run(["/usr/bin/time", "-f", "%M", "-o", report, *command.split()])
    return taken, int(report.read_text()) * 1024 / 1e6


def megabytes(command):
    """Also warms the page cache."""
    return measure_once(command)[1]


def library_seconds(*arguments):
    command = [BUILD / "bench" / "library", *arguments]
    return median_seconds(lambda: float(subprocess.check_output(command)))


def show(duration):
    return f"{duration:.2f} s" if duration >= 0.9995 else f"{duration * 1000:.3g} ms"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def wanted(*names):
    return all(word in " ".join(map(str, names)) for word in WORDS)


def verdict(target, met):
    return f"{target}: {'met' if met else 'MISSED'}"


def fact(log, name):
    info = subprocess.check_output(["trieconv", "info", log], text=True).split()
    return info[info.index(name) + 1]


def count_events(log):
    return int(fact(log, "events").replace(",", ""))


def describe_logs():
    heading("Log", "Events", "Threads", "Size", "Reading it on one core")
    for log in (f"{program}.{mode}" for program in PROGRAMS for mode in ("basic", "fdr")):
        if wanted("logs", log):
            row(log, fact(log, "events"), fact(log, "threads"),
                f"{os.path.getsize(log) / 1e6:.0f} MB", show(seconds(f"dd if={log} bs=128K")))


def compare_with_llvm():
    heading("Job", "Log", "llvm-xray", "Its memory", "Command", "Library", "Memory", "Speed-up", "Target")
    for job, ours, backend, theirs, targets, most_megabytes in AGAINST_LLVM:
        cases = [(f"{program}.{mode}", program, least)
                 for mode, least in targets.items() for program in PROGRAMS]
        for log, program, least in cases:
            if not wanted(job, log):
                continue
            peer, us = f"llvm-xray-22 {theirs} -m {program} {log}", f"trieconv {ours} -m {program} {log}"
            their_memory, their_time = megabytes(peer), seconds(peer)
            memory, our_time = megabytes(us), seconds(us)
            ratio = their_time / our_time
            row(job, Path(log).name, show(their_time), f"{their_memory:.0f} MB", show(our_time),
                show(library_seconds(backend, log, program)), f"{memory:.0f} MB", f"{ratio:.1f}x",
                verdict(f"{least}x, {most_megabytes} MB", ratio >= least and memory < most_megabytes))


def measure_tenfold():
    heading("Job", "Log", "Usual", "Tenfold", "Ratio an event", "Memory", "Target")
    for job, ours, _, _, targets, most_megabytes in AGAINST_LLVM[:3]:
        for program, mode in ((program, mode) for mode in targets for program in TENFOLD):
            logs = f"{program}.{mode}", f"{program}-tenfold.{mode}"
            if not wanted(job, logs[1]):
                continue
            commands = [f"trieconv {ours} -m {program} {log}" for log in logs]
            memory = megabytes(commands[1])
            usual, tenfold = alternated(*commands)
            ratio = tenfold / count_events(logs[1]) / (usual / count_events(logs[0]))
            row(job, logs[0], show(usual), show(tenfold), f"{ratio:.2f}", f"{memory:.0f} MB",
                verdict(f"1, {most_megabytes} MB", ratio <= 1 and memory < most_megabytes))


def measure_inputs():
    """The database log, in each format that is read."""
    heading("Input", "Size", *(f"`{command}`" for command in ON_EVERY_INPUT), "Most memory")
    for name, making in INPUTS.items():
        if not wanted("inputs", name):
            continue
        log = Path("input")
        subprocess.run(f"{making} >{log}", shell=True, check=True)
        results = [measure_once(f"trieconv {command} -m database {log}") for command in ON_EVERY_INPUT]
        row(name, f"{log.stat().st_size / 1e6:.0f} MB", *(show(taken) for taken, _ in results),
            f"{max(memory for _, memory in results):.0f} MB")
        log.unlink()


def compare_with_ourselves():
    heading("Job", "Beside", "Log", "That takes", "Command", "Ratio", "Target")
    for job, command, base, base_command, most in AGAINST_OURSELVES:
        for program in PROGRAMS:
            if wanted("own", job, program):
                arguments = f"-m {program} {program}.fdr"
                theirs, ours = alternated(f"trieconv {base_command} {arguments}", f"trieconv {command} {arguments}")
                row(job, base, f"{program}.fdr", show(theirs), show(ours), f"{ours / theirs:.2f}",
                    verdict(most, ours / theirs <= most))


def measure_packed():
    heading("Packed log", "Bytes an event", "Smaller than zstd -3 of FDR", "Events packed a second", "`stack` beside FDR")
    for program in (program for program in PROGRAMS if wanted("packed", program)):
        log, packed = f"{program}.fdr", f"{program}.packed"
        pace = count_events(log) / seconds(f"trieconv convert -f packed -m {program} {log} -o {packed}")
        size = os.path.getsize(packed)
        gain = len(subprocess.check_output(["zstd", "-3", "-c", log])) / size
        theirs, ours = alternated(f"trieconv stack -m {program} {log}", f"trieconv stack {packed}")
        row(program, f"{size / count_events(log):.2f}", f"{gain:.2f}x ({verdict('1.5x', gain >= 1.5)})",
            f"{pace / 1e6:.0f} M ({verdict('50 M', pace >= 50e6)})",
            f"{ours / theirs:.2f} ({verdict(1.5, ours / theirs <= 1.5)})")


def measure_time_traces():
    if not wanted("time traces"):
        return
    if not Path("build/compiled").exists():
        subprocess.run([HERE / "compile.sh", "build"], check=True)
    files = sorted(map(str, Path("build").glob("*.json")))
    ours = "trieconv account --detail build"
    memory = megabytes(ours)
    bare, taken = alternated(f"{BUILD}/bench/bare_json {' '.join(files)}", ours)
    heading("Time traces", "A bare yajl pass", "`account --detail`", "Memory", "Ratio", "Target")
    row(f"{len(files)} files, {sum(map(os.path.getsize, files)) / 1e6:.0f} MB", show(bare), show(taken),
        f"{memory:.0f} MB", f"{taken / bare:.2f}", verdict(1.2, taken / bare <= 1.2))


def measure_tail_calls():
    heading("Job", "Log", "Flat", "Nested", "Ratio", "Target")
    for job in ("stack", "account"):
        for program in PROGRAMS:
            if not wanted("tail calls", job, program):
                continue
            command = f"trieconv {job} -m {program} {program}.fdr"
            flat, nested = alternated(f"{command} --tail-calls flat", command)
            row(job, f"{program}.fdr", show(flat), show(nested), f"{nested / flat:.2f}",
                verdict(1.1, nested / flat <= 1.1))


def measure_unwinding():
    """The truth is the same log with every exit in place, so it also shows what inference costs."""
    if not wanted("unwinding"):
        return
    subprocess.run([HERE.parent.parent / "tests/real/unwinding/record.sh", "unwinding"], check=True)
    heading("Program", "Events", "True stacks", "Without `-m`", "Time beside its truth", "Memory")
    for log in sorted(Path("unwinding").glob("*.log")):
        truth, program = log.with_suffix(".truth"), log.with_suffix("")
        by_code, by_habits = (float(subprocess.check_output([BUILD / "score", log, truth, *given]).split(b"%")[0])
                              for given in ([program], []))
        ours = f"trieconv account -m {program} {log}"
        whole, taken = alternated(f"trieconv account -m {program} {truth}", ours)
        row(log.stem, fact(log, "events"), f"{by_code:.2f}% ({verdict(99, by_code >= 99)})", f"{by_habits:.2f}%",
            f"{taken / whole:.1f}", f"{megabytes(ours):.0f} MB")


def compare_on_tiny_log():
    heading("Command on a tiny log", "llvm-xray", "trieconv", "Target")
    log, program = TINY / "throw.basic", TINY / "calc"
    for command in [f"{FLAME} -m {program} {log}", f"convert -y -f trace_event -m {program} {log}",
                    f"convert -y -f yaml -m {program} {log}", f"convert -f raw {log}",
                    f"account -d -m {program} {log}", f"graph -d -m {program} {log}",
                    f"graph-diff -d -m {program} {log} {log}", f"extract -s {program}",
                    f"fdr-dump {TINY / 'serve.fdr'}"]:
        name = " ".join(word for word in command.split() if word[0] not in "-/")
        if wanted("tiny", name):
            theirs, ours = seconds(f"llvm-xray-22 {command}"), seconds(f"trieconv {command}")
            row(name, show(theirs), show(ours), verdict("no slower", ours <= theirs))


def main():
    if not (LOGS / "recorded").exists():
        subprocess.run([HERE / "record.sh", LOGS], check=True)
    os.chdir(LOGS)
    os.environ["PATH"] = f"{BUILD}:{os.environ['PATH']}"
    describe_logs()
    compare_with_llvm()
    measure_tenfold()
    if wanted("scale"):
        subprocess.run([HERE / "scale.py", BUILD], check=True)
    measure_inputs()
    compare_with_ourselves()
    measure_packed()
    if wanted("record"):
        print(flush=True)
        subprocess.run([HERE / "record.py", BUILD], check=True)
    measure_time_traces()
    measure_tail_calls()
    measure_unwinding()
    compare_on_tiny_log()


main()
