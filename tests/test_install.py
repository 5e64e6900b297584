"""The product outside the checkout: each script alone, a wheel, and a git URL."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from crawler import VERSION
from tests.web import page, serving

ROOT = Path(__file__).parents[1]
RANKS = "{0}/b 0.649122807\n{0} 0.350877193\n"


def run(*command, cwd=None, status=0):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    env["no_proxy"] = "127.0.0.1"
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done.stderr


def pip_of(python):
    """Our own pip, working for another environment, which saves installing one there."""
    return [sys.executable, "-m", "pip", "--python", python]


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """A new environment's interpreter, with the three packages."""
    home = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", "--without-pip", home)
    run(*pip_of(home / "bin/python"), "install", "--no-compile", "-r", ROOT / "requirements.txt")
    return home / "bin/python"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree's sources."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "crawlrank", folder / "crawlrank")
    for name in "crawler.py", "pagerank.py", "pyproject.toml", "README.md", ".gitignore":
        shutil.copy(ROOT / name, folder)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@h.test", "-C", folder]
    for step in ["init"], ["add", "."], ["commit", "-m", "Sources"]:
        run(*git, *step)
    return folder


def crawl_and_rank(crawler, pagerank, crawl_in, rank_in):
    with serving({"/": page("b"), "/b": page()}) as server:
        (crawl_in / "seeds").write_text(server.url)
        run(*crawler, "seeds", "2000", cwd=crawl_in)
    run(*pagerank, crawl_in / "crawler.output", crawl_in / "links.output", "1e-13", cwd=rank_in)
    assert (rank_in / "pagerank.output").read_text() == RANKS.format(server.url)


def test_each_script_works_alone_in_an_empty_folder(python, tmp_path_factory):
    folders = [tmp_path_factory.mktemp("alone") for _ in range(2)]
    shutil.copy(ROOT / "crawler.py", folders[0])
    shutil.copy(ROOT / "pagerank.py", folders[1])
    crawl_and_rank([python, "crawler.py"], [python, "pagerank.py"], *folders)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed(python, repository, tmp_path, source):
    pip, package = pip_of(python), f"git+{repository.as_uri()}"
    if source == "wheel":
        run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, repository)
        (package,) = tmp_path.glob("*.whl")
    run(*pip, "install", package)
    try:
        crawl_and_rank([python, "-m", "crawler"], [python, "-m", "pagerank"], tmp_path, tmp_path)
        version = subprocess.check_output([python.with_name("crawlrank"), "--version"], text=True)
        assert version == f"crawlrank {VERSION}\n"
        command = [python.with_name("crawlrank"), "build", ".", "-o", "corpus"]
        assert 'pip install ".[search]"' in run(*command, cwd=tmp_path, status=1)
        assert '".[spark]"' in run(*command, "--spark", "local", cwd=tmp_path, status=1)
    finally:
        run(*pip, "uninstall", "--yes", "crawlrank")
