"""Storage behaves on HDFS as it does elsewhere."""

import random

import pytest

from crawlrank.files import storage
from crawlrank.files.streams import open_stream
from tests.files.test_storage import (  # noqa: F401 (they run again here, with this `top`)
    test_a_file_is_written_over_a_file_but_never_over_a_folder,
    test_a_missing_file_is_named,
    test_an_interrupted_write_changes_nothing,
    test_listing,
    test_publishing_replaces_a_whole_folder,
    test_removing,
    test_what_killed_tasks_left_is_not_published,
)
from tests.running import complaint_of


@pytest.fixture
def top(cluster, tmp_path):
    return f"{cluster.webhdfs}/{tmp_path.name}"


def test_any_name_and_any_part_of_a_file(top):
    location, content = f"{top}/a%20b?c#d;e=f&g", random.Random(0).randbytes(3 << 20)
    storage.write(location, content)
    with open_stream(location, 2_500_000) as file:
        file.seek(2_500_000)
        assert (file.read(1 << 20), file.read(1)) == (content[2_500_000:], b"")


def test_a_file_rewritten_at_the_same_size_is_known_to_have_changed(top):
    storage.write(f"{top}/file", b"old")
    before = storage.files(top)
    storage.write(f"{top}/file", b"new")
    assert storage.files(top) != before


def test_an_output_that_the_user_may_not_write_is_refused_before_any_work(top, tmp_path):
    arguments = ["rank", tmp_path / "absent", "-o", f"{top}/ranks"]
    complaint = complaint_of(*arguments, env={"HADOOP_USER_NAME": "visitor"})
    assert "Permission denied: user=visitor" in complaint


def test_the_rpc_port_is_told_from_the_http_port(cluster):
    assert "HTTP port" in complaint_of("rank", f"webhdfs://127.0.0.1:{cluster.ports[0]}/pagerank")
