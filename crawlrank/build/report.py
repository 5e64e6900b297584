"""What to tell the user about the files that were read."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from crawlrank.build.parse import Receipt


def notices(receipts: list[Receipt]) -> Iterator[str]:
    """A line for each file that lost records, or that isn't what a build needs."""
    for source, group in groupby(receipts, lambda receipt: receipt.source):
        if trouble := trouble_with(list(group)):
            yield f"{source} {trouble}"


def trouble_with(receipts: list[Receipt]) -> str | None:
    records = sum((Counter(receipt.records) for receipt in receipts), Counter[str]())
    losses = sum((Counter(receipt.losses) for receipt in receipts), Counter[str]())
    instead = "give the .warc.gz file that it was made from"
    if not records and not losses:
        return "is empty"
    if not records and set(losses) == {"no WARC header"}:
        return "is no WARC file; give a .warc or .warc.gz, or a folder of them"
    if records["conversion"] and not records["response"]:
        return f"is a WET file, with text but no HTML or links; {instead}"
    if any(receipt.is_wat for receipt in receipts) and not records["response"]:
        return f"is a WAT file, with metadata but no page text; {instead}"
    if losses:
        first = next(receipt.first_loss for receipt in receipts if receipt.first_loss)
        counts = "; ".join(f"{reason}: {count:,}" for reason, count in sorted(losses.items()))
        return f"has records that can't be read ({counts}); the first is at {first}"
    return None


def why_no_pages(receipts: list[Receipt]) -> str:
    records = sum(sum(receipt.records.values()) for receipt in receipts)
    usual = f"none of the {records:,} records is an HTML page with status 200; check the sources"
    return f"no pages to index: {next(notices(receipts), usual)}"
