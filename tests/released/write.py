"""Store what a release writes, and what it answers. Stored files are never written again.

    python -P -m tests.released.write FOLDER

Run it with the release's `crawlrank`, `crawler` and `pagerank` first on PYTHONPATH. The pages are
made up and served on loopback, and the addresses are looked up in a made-up MMDB file.
"""

import json
import sys
import tempfile
from pathlib import Path

from mmdb_writer import MMDBWriter
from netaddr import IPSet

from tests.country.hosting import ADDRESSES
from tests.country.world import made_up_sites, records
from tests.released.answers import HOST, corpus_answers, model_answers, printed, site
from tests.warcs import write_warc
from tests.web import serving


def main(folder, scratch):
    (scratch / "seeds").write_text(HOST + "/")
    with serving(site) as proxy:
        for limit in 3, 100:  # each run starts a WARC file
            printed("crawl", scratch / "seeds", limit, folder / "crawl", env=proxy.as_proxy())
    printed("build", folder / "crawl", "-o", folder / "corpus")

    geoip = MMDBWriter()
    for country, address in ADDRESSES.items():
        geoip.insert_network(IPSet([address]), {"country_code": country})
    geoip.to_db_file(str(scratch / "mmdb"))
    write_warc(scratch / "world.warc", records(made_up_sites(300)))
    printed("build", scratch / "world.warc", "-o", scratch / "world")
    printed(
        "country", "train", scratch / "world", "--geoip", scratch / "mmdb", "-o", folder / "model"
    )
    write_warc(folder / "unseen.warc.gz", records(made_up_sites(12, seed=1)))

    answers = {
        "rank": printed("rank", folder / "crawl"),
        "corpus": corpus_answers(folder / "corpus"),
        "model": model_answers(folder),
    }
    text = json.dumps(answers, ensure_ascii=False, indent=1)
    (folder / "answers.json").write_text(text + "\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1]), Path(scratch))
