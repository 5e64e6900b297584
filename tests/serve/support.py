"""A running `crawlrank serve`, and a browser to look at it with."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass

import pytest
import requests
from bs4 import BeautifulSoup
from selenium import webdriver

from tests.corpus.support import COMMAND, ROOT

CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@dataclass(frozen=True)
class Served:
    url: str
    process: subprocess.Popen

    @property
    def port(self):
        return int(self.url.rpartition(":")[2])

    def get(self, path, headers=None, **parameters):
        with requests.Session() as session:
            session.trust_env = False
            return session.get(self.url + path, params=parameters, headers=headers, timeout=120)

    def soup(self, path, **parameters):
        reply = self.get(path, **parameters)
        assert reply.status_code == 200, reply.text
        return BeautifulSoup(reply.text, "html.parser")

    def interrupt(self):
        """Press Ctrl-C; return the exit status, and all that was said after the first line."""
        self.process.send_signal(signal.SIGINT)
        said = self.process.communicate(timeout=120)[1]
        return self.process.returncode, said


@contextmanager
def serving(corpus, *options, **popen_options):
    command = [*COMMAND, "serve", str(corpus), "--port", "0", *options]
    with subprocess.Popen(
        command, cwd=ROOT, stderr=subprocess.PIPE, text=True, **popen_options
    ) as process:
        try:
            line = process.stderr.readline()
            found = re.fullmatch(r"Serving .* at (http://\S+)/ .*\n", line)
            assert found, line
            yield Served(found[1], process)
        finally:
            process.kill()


def open_chromium():
    if not (shutil.which("chromium") and shutil.which("chromedriver")):
        pytest.skip("needs chromium with chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def emulate(browser, width, scheme="light", height=800, scale=1):
    metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


def texts(element, selector):
    return [" ".join(found.text.split()) for found in element.select(selector)]


def every_page(site, path, pager=".pager", **parameters):
    """The pages of a list, by its Next links."""
    soup = site.soup(path, **parameters)
    yield soup
    while link := soup.select_one(f"{pager} [rel=next]"):
        soup = site.soup(link["href"])
        yield soup
