"""Run `crawlrank crawl` as its users do, and read its folder with warcio."""

import json
import subprocess
import sys

from warcio.archiveiterator import ArchiveIterator

from tests import warm
from tests.scripts.crawling import CRAWLER, HOST, lines, on_host
from tests.web import serving

FILES = ["crawler.output", "links.output", "keyvalue", "transition", "pr0"]


def command_for(limit, *options, seed=HOST + "/"):
    return [sys.executable, "-m", "crawlrank", "crawl", seed, str(limit), "dir", *options]


def start(folder, server, limit, *options, seed=HOST + "/", **env):
    command = command_for(limit, *options, seed=seed)
    env = server.as_proxy(PYTHONPATH=str(CRAWLER.parent), **env)
    return subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.PIPE, text=True)


def finish(process, expected=0):
    stderr = process.communicate(timeout=300)[1]
    return checked(process.returncode, stderr, expected)


def checked(status, stderr, expected):
    assert status == expected, stderr
    assert "Traceback" not in stderr
    return stderr


def complete(folder, server, limit, *options, expected=0):
    """Crawl into folder/dir through a server that is running, and return the crawl's stderr."""
    env = server.as_proxy(PYTHONPATH=str(CRAWLER.parent))
    done = warm.run(command_for(limit, *options), cwd=folder, env=env)
    return checked(done.returncode, done.stderr, expected)


def run(folder, site, *options, limit=99, expected=0, **serve):
    """Crawl a site into folder/dir, and return the server with the crawl's `stderr`."""
    with serving(on_host(site), **serve) as server:
        server.stderr = complete(folder, server, limit, *options, expected=expected)
    server.paths = sorted(url.removeprefix(HOST) for url in server.requested)
    return server


def records(folder, kind):
    """Each record of a kind with its content, as warcio reads and checks them."""
    for path in sorted((folder / "dir").glob("*.warc.gz")):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, check_digests="raise"):
                content = record.content_stream().read()
                if record.rec_type == kind:
                    yield record, content


def responses(folder):
    """Each response's URL, status, address and body."""
    return [
        (
            record.rec_headers["WARC-Target-URI"],
            int(record.http_headers.get_statuscode()),
            record.rec_headers.get("WARC-IP-Address"),
            body,
        )
        for record, body in records(folder, "response")
    ]


def statuses(folder):
    """What the folder says of each URL: a status, or why there was no reply."""
    found = {url: status for url, status, _, _ in responses(folder)}
    for record, content in records(folder, "metadata"):
        if content.startswith(b"fetch-error: "):
            found[record.rec_headers["WARC-Target-URI"]] = (
                content.decode().splitlines()[0].partition(" ")[2]
            )
    return {url.removeprefix(HOST): status for url, status in found.items()}


def bodies(folder):
    return {url.removeprefix(HOST): body for url, _, _, body in responses(folder) if body}


def listed(folder):
    return lines(folder / "dir/crawler.output")


def outputs(folder):
    return [(folder / "dir" / name).read_bytes() for name in FILES]


def manifest(folder):
    return json.loads((folder / "dir/crawl.json").read_text().replace(HOST, ""))
