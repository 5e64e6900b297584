"""Crawl folders as sources: which of their files count, and what their manifests add."""

from dataclasses import dataclass, field

from crawlrank.errors import Failure
from crawlrank.files import storage
from crawlrank.warc.crawl_folder import ARCHIVE, MANIFEST, REPLACED, Manifest, parse_manifest


@dataclass(frozen=True, eq=False)
class Crawl:
    location: str
    manifest: Manifest
    has_later_run: bool  # an unfinished one, which is left out
    foreign: list[str]  # WARC files in the folder that no crawl put there, also left out

    @property
    def is_described(self) -> bool:
        """Not before it has finished, nor while a crawl of format 1 stands in for it."""
        return bool(self.manifest.depths)

    @property
    def notice(self) -> str | None:
        if not self.foreign:
            return None
        return (
            f"{self.location} holds WARC files that are no part of its crawl, such as "
            f"{self.foreign[0]}; they are read only if named as sources"
        )


@dataclass(frozen=True)
class CrawlFile(storage.File):
    crawl: Crawl = field(compare=False, repr=False)


def counting(warcs: list[storage.File], locations: list[str]) -> list[storage.File]:
    """Those of a folder's WARC files that count. `locations` has all its files, at any depth."""
    folders = [path.removesuffix(MANIFEST) for path in locations if path.endswith(f"/{MANIFEST}")]
    files: list[storage.File] = []
    for folder in sorted(folders, key=len, reverse=True):  # one may lie inside another
        below = {
            file.location.removeprefix(folder): file
            for file in warcs
            if file.location.startswith(folder)
        }
        if any(map(is_ours, below)):  # else it is some other program's crawl.json
            files += files_of_crawl(folder, below)
            warcs = [file for file in warcs if not file.location.startswith(folder)]
    return files + warcs


def is_ours(name: str) -> bool:
    return name == REPLACED or bool(ARCHIVE.fullmatch(name))


def files_of_crawl(folder: str, below: dict[str, storage.File]) -> list[CrawlFile]:
    manifest = parse_manifest(storage.read(folder + MANIFEST), folder + MANIFEST)
    numbers = {name: int(found[1]) for name in below if (found := ARCHIVE.fullmatch(name))}
    names = manifest.files or list(numbers)
    if missing := [name for name in names if name not in numbers]:
        raise Failure(f"{folder}{missing[0]} is missing; run the crawl again, and then build")
    crawl = Crawl(
        folder.removesuffix("/"),
        manifest,
        has_later_run=max(numbers, key=numbers.__getitem__, default=None) not in names,
        foreign=[name for name in below if not is_ours(name)],
    )
    files = [below[name] for name in names]
    return [CrawlFile(file.location, file.size, file.modified, crawl) for file in files]
