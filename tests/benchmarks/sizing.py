"""What a page costs `crawlrank build`, with and without Spark, for the estimates in docs/spark.md.

python -m tests.benchmarks.sizing
"""

import itertools
import shutil
import sys

from warcio import ArchiveIterator

from tests import warcs
from tests.benchmarks import archives
from tests.benchmarks.harness import SCRATCH, cost, outside_data, print_table

CORPUS, PEAK = SCRATCH / "sizing.corpus", SCRATCH / "sizing.peak"
# The command, noting the peak memory of the driver's own Python process.
NOTING_PEAK = f"""
import pathlib, resource, sys
from crawlrank import cli
status = cli.main()
pathlib.Path({str(PEAK)!r}).write_text(str(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))
sys.exit(status)
"""


def common_crawl(pages):
    """The sample of real Common Crawl pages, over and over, each copy on a host of its own."""

    def fill(draft):
        sample = outside_data() / "warc/common-crawl-sample.warc.gz"
        with sample.open("rb") as file:
            replies = [
                (record.raw_stream.read(), {"Content-Type": kind})
                for record in ArchiveIterator(file)
                if record.rec_type == "response"
                and record.http_headers.get_statuscode() == "200"
                and "html" in (kind := record.http_headers.get("Content-Type", ""))
            ]
        copies = zip(range(pages), itertools.cycle(replies))
        records = (
            warcs.response(f"http://{n}.test/", body, headers=kind) for n, (body, kind) in copies
        )
        warcs.write_warc(draft / "all.warc.gz", records)

    return archives.cached(f"common-crawl-{pages}", fill)


def size(folder):
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def measured(source, options):
    """Seconds, and bytes of the input, of the corpus and of the driver's memory."""
    shutil.rmtree(CORPUS, ignore_errors=True)
    seconds = cost(
        [sys.executable, "-c", NOTING_PEAK, "build", source, "-o", CORPUS, *options]
    ).seconds
    return seconds, size(source), size(CORPUS), 1024 * int(PEAK.read_text())


def per_page(name, source, few, many, options):
    """Two sizes tell the fixed cost from that of each further page."""
    small, large = measured(source(few), options), measured(source(many), options)
    seconds, *sizes = ((b - a) / (many - few) for a, b in zip(small, large, strict=True))
    times = [f"{small[0] - few * seconds:.1f} s", f"{seconds * 1000:.3f} ms"]
    return name, " ".join(options) or "none", *times, *(f"{each:,.0f} B" for each in sizes)


def main():
    inputs = [
        ("Common Crawl", common_crawl, 1_000, 5_000),
        ("small", archives.small_pages, 20_000, 100_000),
    ]
    rows = [per_page(*one, options) for one in inputs for options in ([], ["--spark", "local[2]"])]
    print_table(["Pages", "Options", "Fixed", "A page", "Input", "Corpus", "Driver"], rows)


if __name__ == "__main__":
    main()
