#!/usr/bin/env python3
"""Checks the shape of src/ that docs/architecture.md describes.

usage: check_layers.py BUILD_DIRECTORY
"""
import graphlib
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator

# Each may use only those before it.
LAYERS = ["base", "io", "program", "trie", "event", "replay", "unwind",
          "trace", "profile", "timeline", "backend", "analysis", "formats",
          "reports", "view", "record", "registry"]
BACKENDS = {"analysis", "formats", "reports", "view"}
HIDDEN_FROM_BACKENDS = re.compile("profile/|timeline/|backend/(?!writing)")
MOST_FILES = 25

SOURCE = Path("src")
Uses = dict[Path, set[Path]]


def layer(path: Path) -> str:
    return Path(path.parts[0]).stem


def included() -> Uses:
    return {path.relative_to(SOURCE):
            set(map(Path, re.findall('#include "(.*)"', path.read_text())))
            for path in SOURCE.rglob("*.[ch]")}


def symbols(path: Path, which: str) -> list[str]:
    return subprocess.check_output(["nm", "-gj", which, path],
                                   text=True).split()


def linked(build: Path) -> Uses:
    objects = {path.relative_to(SOURCE): build / "obj" / path.with_suffix(".o")
               for path in SOURCE.rglob("*.c") if "runtime" not in path.parts}
    owners = {name: source for source, path in objects.items()
              for name in symbols(path, "--defined-only")}
    return {source: {owners[name] for name in symbols(path, "-u")
                     if name in owners}
            for source, path in objects.items()}


def faults(uses: Uses) -> Iterator[str]:
    for user, used in uses.items():
        for other in used:
            if LAYERS.index(layer(other)) > LAYERS.index(layer(user)):
                yield f"{user} uses {other}, of a later layer"
            if (layer(user) in BACKENDS and other.suffix == ".h"
                    and HIDDEN_FROM_BACKENDS.match(str(other))):
                yield f"{user} looks inside the profile, through {other}"
    try:
        graphlib.TopologicalSorter(uses).prepare()
    except graphlib.CycleError as error:
        yield "a circle: " + ", ".join(map(str, error.args[1]))


def crowded() -> Iterator[str]:
    for folder in filter(Path.is_dir, SOURCE.rglob("*")):
        if sum(map(Path.is_file, folder.iterdir())) > MOST_FILES:
            yield f"{folder} has more than {MOST_FILES} files"


found = [*faults(included()), *faults(linked(Path(sys.argv[1]))), *crowded()]
sys.exit("\n".join(found) or None)
