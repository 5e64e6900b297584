"""A flipped bit in a corpus gives a Failure, and no other error."""

import random

import pytest

from crawlrank import Corpus
from crawlrank.errors import Failure
from tests.corpus.support import corpus_of
from tests.warcs import page


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_flipped_bit(tmp_path):
    records = [page(f"http://a.test/{n}", f"grey heron é{n}", ["0"], f"T{n}") for n in range(6)]
    corpus_of(tmp_path, records)
    chance, failures = random.Random(1), 0
    for folder in ["index"] * 250 + ["text"] * 50:
        path = tmp_path / "corpus" / folder / "00000.arrays"
        sound = path.read_bytes()
        content = bytearray(sound)
        content[chance.randrange(len(content))] ^= 1 << chance.randrange(8)
        path.write_bytes(content)
        corpus = Corpus(tmp_path / "corpus")
        try:
            for query, order in ("heron", "rank"), ('"grey heron"', "rank"), ("herons é1", "match"):
                for hit in corpus.search(query, order=order):
                    hit.as_json()
        except Failure:
            failures += 1
        if content.split(b"\n", 1)[-1] != sound.split(b"\n", 1)[-1]:
            with pytest.raises(Failure):
                corpus.open(folder, 0)
        path.write_bytes(sound)
    assert failures > 30
