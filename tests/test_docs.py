"""The README and docs/: their commands run, their links lead somewhere, and they omit no option."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import trustme

from crawlrank import cli
from tests import warm
from tests.country.world import made_up_sites, records
from tests.sample_site import sample_site
from tests.serve import support
from tests.sparks import spark_environment
from tests.web import serving, status

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
TABLE = re.findall(r"^\| \[.*?\]\((docs/.*?)\)", README.read_text("utf-8"), re.MULTILINE)
PAGES = [README, *(ROOT / name for name in TABLE)]
COMMANDS = {
    "crawler": "crawler.md",
    "pagerank": "pagerank.md",
    "crawlrank crawl": "crawl.md crawler.md",
    "crawlrank build": "build.md",
    "crawlrank search": "search.md",
    "crawlrank export": "search.md",
    "crawlrank serve": "serve.md",
    "crawlrank rank": "dataset.md",
    "crawlrank country train": "country.md",
    "crawlrank country predict": "country.md",
}


def blocks(*languages):
    for page in PAGES:
        for language, code in re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text("utf-8")):
            if language in languages:
                yield language, code.replace("\\\n", "")


def internet():
    """The sample site as the default seed's, and a small Common Crawl."""
    site = sample_site()

    def reply(url):
        host, path = re.fullmatch(r"https?://([^/]*)(.*)", url).groups()
        if host != "data.commoncrawl.org":
            return site(path)
        if path.endswith("warc.paths.gz"):
            content = "".join(f"crawl-data/{number}.warc.gz\n" for number in range(30)).encode()
        else:
            content = b"".join(records(made_up_sites(50, int(re.search(r"\d+", path)[0]))))
        return status(200, gzip.compress(content), "application/octet-stream")

    return reply


@pytest.mark.spark
def test_the_commands_run_as_typed(data, tmp_path):
    for name in "crawler.py", "pagerank.py", "myseedURLs.txt":
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / "dbip-country-lite.mmdb").symlink_to(data / "geoip/dbip-country.mmdb")
    (tmp_path / "page.html").write_text("<p>Impressum, Versand, Datenschutz")
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    printed = ""
    with serving(internet(), authority=authority) as proxy:
        env = proxy.as_proxy(
            PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            REQUESTS_CA_BUNDLE=str(tmp_path / "ca.pem"),
            **spark_environment(tmp_path),
        )
        for language, code in blocks("sh", "python"):
            for step in code.splitlines() if language == "sh" else [code]:
                if step.startswith("crawlrank serve"):
                    with support.serving(tmp_path / step.split()[2], *step.split()[3:]) as site:
                        assert site.get("/", q="quantum").ok
                    continue
                command = ["sh" if language == "sh" else sys.executable, "-c", step]
                done = subprocess.run(
                    command, cwd=tmp_path, env=env, capture_output=True, text=True
                )
                assert done.returncode == 0, f"{step}\n{done.stderr}"
                printed += done.stdout
    assert len((tmp_path / "pagerank.output").read_text().splitlines()) == 2000
    assert "http://eecs.engin.umich.edu/research/optics/ 0." in printed
    assert "The model beats the TLD rule" in printed


def test_the_commands_that_need_a_cluster_or_a_database_parse():
    lines = [re.search(r"(?m)(?:^crawlrank|job\.py) (\w+ .*)", code) for _, code in blocks("text")]
    verbs = {cli.parse_arguments(shlex.split(line[1])).verb for line in lines if line}
    assert verbs >= {"rank", "build"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_documented(command):
    helped = warm.run([sys.executable, "-m", *command.split(), "--help"], cwd=ROOT)
    assert helped.returncode == 0
    options = set(re.findall(r"--[a-z-]+", helped.stdout))
    manual = "".join(
        (ROOT / "docs" / name).read_text("utf-8") for name in COMMANDS[command].split()
    )
    assert options - set(re.findall(r"--[a-z-]+", manual)) == {"--help"}


def test_every_verb_and_every_page_is_listed():
    assert {command.split()[1] for command in COMMANDS if " " in command} == set(cli.VERBS)
    assert set(PAGES) == {README, *ROOT.glob("docs/*.md")}


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
