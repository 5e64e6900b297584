"""Fuzz the parsers, each in turn. An input that shows a fault is kept in the --keep folder."""

import argparse
import random
import resource
import sys
import tempfile
import time
from pathlib import Path

from tests.fuzz.fuzzer import trials
from tests.fuzz.targets import TARGETS

MEMORY = 2 << 30  # bytes


def fuzz(name, seconds, seed, keep):
    faults, deadline, count = set(), time.monotonic() + seconds, 0
    with tempfile.TemporaryDirectory() as folder:
        for data, fault in trials(TARGETS[name], seed, Path(folder)):
            count += 1
            if fault and fault not in faults:
                faults.add(fault)
                keep.mkdir(parents=True, exist_ok=True)
                (path := keep / f"{name}-{fault}").write_bytes(data)
                print(path, flush=True)
            if time.monotonic() > deadline:
                break
    print(f"{name}: {count:,} inputs from seed {seed}, {len(faults)} faults", flush=True)
    return faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=TARGETS, help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=600, help="for each parser")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--keep", type=Path, default=Path(".bench/fuzz"))
    args = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    found = [fuzz(name, args.seconds, args.seed, args.keep) for name in args.names]
    sys.exit(any(found))
