"""Partitions so small that a few dozen pages cross every border."""

import pytest

from crawlrank.build import catalog, job, join, parse, postings, problems, shards, sources
from crawlrank.export import lines


@pytest.fixture
def tiny_partitions(monkeypatch):
    """Make a few dozen pages cross every kind of border that a million would."""
    for module, name, value in [
        (sources, "SMALLEST_PIECE", 500),
        (parse, "PART_SIZE", 2000),
        (catalog, "SAMPLE_EVERY", 2),
        (catalog, "URLS_PER_RANGE", 10),
        (job, "FEW_ROWS", 0),
        (join, "LINKS_PER_BUCKET", 30),
        (postings, "BATCH_SIZE", 60),
        (shards, "SMALLEST_SHARD", 1),
        (shards, "LARGEST_SHARD", 2000),
        (problems, "HOLDERS_PER_FILE", 50),
        (lines, "URLS_PER_PART", 20),
        (lines, "URLS_PER_SAMPLE", 5),
    ]:
        monkeypatch.setattr(module, name, value)
