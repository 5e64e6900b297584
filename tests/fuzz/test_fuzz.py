"""A short run of the fuzzer, and the inputs that have shown faults."""

from itertools import islice

import pytest

from tests.fuzz.fuzzer import Target, fault_of, trials
from tests.fuzz.targets import TARGETS

FOUND = [
    ("warc", b"WARC/1.0\n" * 20_000),
]


@pytest.mark.parametrize("name", TARGETS)
def test_a_short_run_finds_nothing(name, tmp_path):
    found = islice(trials(TARGETS[name], 1, tmp_path), 60)
    assert [(fault, data[:200]) for data, fault in found if fault] == []


@pytest.mark.parametrize(("name", "data"), FOUND, ids=range(len(FOUND)))
def test_what_was_found_is_mended(name, data, tmp_path):
    assert fault_of(TARGETS[name], data, tmp_path) is None


def test_the_fuzzer_finds_a_planted_fault(tmp_path):
    def read(data, _):
        data.decode()

    found = islice(trials(Target([b"some text"], read), 1, tmp_path), 60)
    assert "UnicodeDecodeError-in-read" in {fault for _, fault in found}
