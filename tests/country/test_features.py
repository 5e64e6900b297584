import numpy as np
import pyarrow as pa
import pytest
from sklearn.utils import murmurhash3_32

from crawlrank.country.features import BUCKETS, SCHEMA, features_of, names_in

BLANK = {"url": "", "title": "", "text": "", "language": None, "outside_hosts": []}


def batch(*pages):
    return pa.RecordBatch.from_pylist([BLANK | page for page in pages], SCHEMA)


def bucket(name):
    return abs(murmurhash3_32(name)) % BUCKETS


def values(page, uses_url=True):
    """A page's values by bucket. Its neighbours in the batch must leave no trace."""
    pages = batch({"text": "before"}, {"text": "next"}, page, {"url": "http://after.fr/"})
    row = features_of(pages[1:], uses_url).matrix[[1]]
    return dict(zip(row.indices.tolist(), row.data.tolist(), strict=True))


def test_every_feature_of_a_page():
    """A change here makes old models wrong: raise model.VERSION with it."""
    page = {
        "url": "https://www.laden.co.at/%C3%BCber/page2",
        "title": "Laden",
        "text": "\n Grüße, GRÜSSE!\tМосква 東京",
        "language": "de-at",
        "outside_hosts": ["www.orf.at"],
    }
    fields = [
        (1.0, "grüsse москва 東 京 東京"),
        (0.2, "laden"),
        (0.5, "language:de language:de-at"),
        (0.3, "link:orf.at link:.at"),
        (0.5, "tld:.at tld:.co.at"),
        (0.3, "url:https url:www url:laden url:co url:at url:über"),
    ]
    assert values(page) == pytest.approx(
        {
            bucket(name): length / len(names.split()) ** 0.5
            for length, names in fields
            for name in names.split()
        }
    )


@pytest.mark.parametrize("host", ["53.0.0.1", "53.0.0.1:8080", "[2001:240::1]", "889192449"])
def test_a_url_or_link_whose_host_is_an_address_gives_nothing(host):
    assert values({"url": f"http://{host}/de/impressum"}) == {}
    assert values({"outside_hosts": [host.removesuffix(":8080")]}) == {}


def test_an_address_spelled_in_a_host_name_gives_nothing():
    one, other = "http://ip-53-0-0-1.example.net/", "http://ip-73-9-8-7.example.net/"
    assert values({"url": one}) == values({"url": other}) != {}


def test_no_url_leaves_out_the_url_and_its_tld():
    page = {"url": "http://laden.de/impressum", "text": "hallo"}
    assert values(page, uses_url=False) == {bucket("hallo"): 1}
    assert features_of(batch(page), uses_url=False).tld.tolist() == [""]
    assert features_of(batch(page), uses_url=True).tld.tolist() == ["DE"]


def test_a_bucket_is_traced_to_its_name():
    pages = batch({"text": "Köln, köln Bonn", "language": "de"}, {"text": "Köln ..."})
    wanted = np.array([bucket("köln"), bucket("language:de")])
    assert names_in(pages, True, wanted) == {
        (bucket("köln"), "köln"): 3,
        (bucket("language:de"), "language:de"): 1,
    }
