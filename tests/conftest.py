"""Fixtures that every test may use, how many run at once, and what becomes of a skipped one."""

import gc
import os
from collections import Counter
from pathlib import Path

import pytest

pytest_plugins = ["tests.servers"]

gc.set_threshold(50_000)  # with so many modules loaded, each search for garbage takes long

# Whatever a test does, an S3 client stays on loopback, and never gets the user's own keys.
os.environ.update(
    AWS_ENDPOINT_URL="http://127.0.0.1:1",
    AWS_ENDPOINT_URL_S3="http://127.0.0.1:1",
    AWS_ACCESS_KEY_ID="tester",
    AWS_SECRET_ACCESS_KEY="tester-secret",
    AWS_SESSION_TOKEN="",
    AWS_REGION="us-east-1",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
)


def folder_from(variable):
    if not os.environ.get(variable):
        pytest.skip(f"needs {variable}")
    return Path(os.environ[variable])


@pytest.fixture(scope="session")
def data():
    """The outside test data."""
    return folder_from("CRAWLRANK_TEST_DATA")


@pytest.fixture(scope="session")
def manuals():
    """The usr/share/doc folder of Debian's unpacked manuals."""
    return folder_from("CRAWLRANK_TEST_MANUALS")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """More than the cores, for many tests wait out a crawler's pauses."""
    return (os.cpu_count() or 1) + 5


def pytest_unconfigure(config):
    """End with one line on what was left out. A reason to skip reads "needs X"."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if not reporter or hasattr(config, "workerinput"):
        return
    reasons = (report.longrepr[2] for report in reporter.stats.get("skipped", []))
    needs = Counter(reason.rpartition("needs ")[2] for reason in reasons)
    notes = []
    if needs:
        listed = ", ".join(f"{need} ({count})" for need, count in needs.most_common())
        notes.append(f"Skipped for want of {listed}: see docs/development.md.")
    if config.option.markexpr == "not spark":
        notes.append("For Spark and Hadoop, run `make test-spark test-cluster`.")
    if notes:
        reporter.write_line(" ".join(notes))


def fail_if_skipped(report):
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped under CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
