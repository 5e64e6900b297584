"""Time whole processes side by side, and print the results as a Markdown table."""

import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
SCRATCH = Path(os.environ.get("CRAWLRANK_BENCH_DIR", ROOT / ".bench"))

# A child inherits its parent's peak memory, so a small go-between starts each contestant.
STOPWATCH = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[2:])
seconds = time.perf_counter() - start
with open(sys.argv[1], "w") as report:
    print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=report)
sys.exit(status)
"""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float  # peak resident memory of the largest process


def outside_data():
    """The folder of outside data. Without it the benchmark is skipped, and `make bench` goes on."""
    if not os.environ.get("CRAWLRANK_TEST_DATA"):
        print("Skipped: CRAWLRANK_TEST_DATA is not set (see docs/development.md)\n")
        sys.exit()
    return Path(os.environ["CRAWLRANK_TEST_DATA"])


def cost(command, **options):
    """Run a command once; `options` go to subprocess.run."""
    with tempfile.NamedTemporaryFile("r") as report:
        timed = [sys.executable, "-S", "-c", STOPWATCH, report.name, *map(str, command)]
        done = subprocess.run(timed, capture_output=True, **options)
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stderr.decode(errors='replace')[-2000:]}")
        seconds, kilobytes = map(float, report.read().split())
    return Cost(seconds, kilobytes / 1024)


def race(commands, rounds=3, before=lambda: None, **options):
    """The median cost of each named command. They take turns, so that drift hits all alike."""
    costs = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            before()
            costs[name].append(cost(command, **options))
    return {
        name: Cost(statistics.median(c.seconds for c in runs), max(c.megabytes for c in runs))
        for name, runs in costs.items()
    }


def print_table(header, rows):
    for row in [header, ["---"] * len(header), *rows]:
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
