"""A short run of the fuzzer."""

from itertools import islice

import pytest

from tests.fuzz.fuzzer import Target, trials
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_a_short_run_finds_nothing(name, tmp_path):
    found = islice(trials(TARGETS[name], 1, tmp_path), 60)
    assert [(fault, data[:200]) for data, fault in found if fault] == []


def test_the_fuzzer_finds_a_planted_fault(tmp_path):
    def read(data, _):
        data.decode()

    found = islice(trials(Target([b"some text"], read), 1, tmp_path), 60)
    assert "UnicodeDecodeError-in-read" in {fault for _, fault in found}
