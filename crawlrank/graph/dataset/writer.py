"""The Hadoop PageRank data set: `keyvalue`, `transition` and `pr0`. See docs/dataset.md."""

from collections.abc import Iterable
from pathlib import Path

import crawler

FILES = ("keyvalue", "transition", "pr0")


def write_dataset(folder: Path, pages: list[str], links: Iterable[tuple[str, str]]) -> None:
    """Write the three files for these pages and the links among them."""
    ids = {url: str(number) for number, url in enumerate(pages)}
    targets: dict[str, list[str]] = {url: [] for url in pages}
    for source, target in links:
        if source in ids and target in ids:
            targets[source].append(ids[target])
    transitions = [",".join(dict.fromkeys(targets[url])) for url in pages]
    for name, column in zip(FILES, [pages, transitions, ["1"] * len(pages)], strict=True):
        with crawler.replacing(folder / name) as file:
            file.writelines(f"{number}\t{value}\n" for number, value in enumerate(column))
