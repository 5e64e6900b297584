"""The two scripts on every Python that a grader may have."""

import os
import shutil
import subprocess

import pytest
import trustme

from tests.sample_site import sample_site
from tests.test_install import ROOT, run
from tests.web import serving

FILES = ["crawler.output", "links.output", "pagerank.output"]


@pytest.fixture
def pythons():
    """The oldest comes first."""
    if not os.environ.get("CRAWLRANK_TEST_PYTHONS"):
        pytest.skip("needs CRAWLRANK_TEST_PYTHONS")
    return os.environ["CRAWLRANK_TEST_PYTHONS"].split()


def three_files(base, requirements, home, env):
    """What the assignment's two commands write, with each script alone in a folder."""
    python, crawling, ranking = home / "venv/bin/python", home / "crawling", home / "ranking"
    run(base, "-m", "venv", home / "venv")
    (home / "requirements.txt").write_text(requirements)
    run(python, "-m", "pip", "install", "--no-compile", "-r", home / "requirements.txt")

    def script(folder, command, *files):
        folder.mkdir()
        for file in files:
            shutil.copy(file, folder)
        subprocess.run([python, "-I", *command.split()], cwd=folder, env=env, check=True)

    script(crawling, "crawler.py myseedURLs.txt 2000", ROOT / "crawler.py", ROOT / "myseedURLs.txt")
    ranked = "pagerank.py crawler.output links.output 0.001"
    script(ranking, ranked, ROOT / "pagerank.py", *crawling.glob("*.output"))
    return tuple((ranking / name).read_bytes() for name in FILES)


def test_the_three_files_are_the_same_everywhere(pythons, tmp_path, tmp_path_factory):
    newest = (ROOT / "requirements.txt").read_text()
    setups = [(pythons[0], newest.replace(">=", "==")), *((python, newest) for python in pythons)]
    site, authority = sample_site(), trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serving(lambda url: site("/" + url.split("/", 3)[3]), authority=authority) as proxy:
        env = proxy.as_proxy(REQUESTS_CA_BUNDLE=str(tmp_path / "ca.pem"))
        results = {three_files(*setup, tmp_path_factory.mktemp("alone"), env) for setup in setups}
    assert len(results) == 1
    pages, links, scores = (file.count(b"\n") for file in results.pop())
    assert pages == scores == 2000 < links


def test_make_run_uses_the_python_that_it_is_given(pythons, tmp_path):
    shutil.copy(ROOT / "Makefile", tmp_path)
    (tmp_path / "requirements.txt").touch()
    for name in "crawler.py", "pagerank.py":
        (tmp_path / name).write_text("import sys; print(sys.version)")
    env = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
    for python in pythons[0], pythons[-1]:
        version = subprocess.check_output([python, "crawler.py"], cwd=tmp_path)
        make = ["make", "--silent", "--no-print-directory", "run", f"PYTHON={python}"]
        assert subprocess.check_output(make, cwd=tmp_path, env=env) == 2 * version
