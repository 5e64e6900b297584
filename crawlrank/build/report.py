"""What to tell the user about the files that were read."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

from crawlrank.build.receipts import Receipt
from crawlrank.text.markup import notice_of


def notices(receipts: list[Receipt]) -> Iterator[str]:
    """One for the costly pages, and one for each file that lost records or isn't what is needed."""
    if lines := costly_pages(receipts):
        yield lines
    for source, group in groupby(receipts, lambda receipt: receipt.source):
        if trouble := trouble_with(list(group)):
            yield f"{source} {trouble}"


def costly_pages(receipts: list[Receipt]) -> str:
    """A line for each."""
    pages = {page for receipt in receipts for page in receipt.simplified.items()}
    return "\n".join(notice_of(url, how) for url, how in sorted(pages))


def trouble_with(receipts: list[Receipt]) -> str | None:
    records = sum((Counter(receipt.records) for receipt in receipts), Counter[str]())
    losses = sum((Counter(receipt.losses) for receipt in receipts), Counter[str]())
    instead = "give the .warc.gz file that it was made from"
    if not records and not losses:
        return "is empty"
    if not records and set(losses) == {"no WARC header"}:
        return "is no WARC file; give a WARC, ARC or WACZ file, or a folder of them"
    if records["conversion"] and not records["response"]:
        return f"is a WET file, with text but no HTML or links; {instead}"
    if any(receipt.is_wat for receipt in receipts) and not records["response"]:
        return f"is a WAT file, with metadata but no page text; {instead}"
    troubles = []
    if losses:
        first = next(receipt.first_loss for receipt in receipts if receipt.first_loss)
        counts = "; ".join(f"{reason}: {count:,}" for reason, count in sorted(losses.items()))
        troubles.append(f"has parts that can't be read ({counts}); the first is at {first}")
    if size := sum(receipt.lost_bytes for receipt in receipts):
        troubles.append(f"{size:,} bytes were passed over")
    if any(receipt.loses_rest for receipt in receipts):
        troubles.append("the rest of the file is lost")
    if cut := [url for receipt in receipts for url in receipt.cut_short]:
        troubles.append(
            f"has downloads that were cut short: {len(cut):,}, the first {cut[0]!a}; "
            "what there is of one counts only if its URL has no other capture"
        )
    if revisits := [revisit for receipt in receipts for revisit in receipt.revisits]:
        troubles.append(
            f"has revisits whose originals aren't among the sources: {len(revisits):,}, the first "
            f"of {revisits[0].url!a}; add the earlier crawl's files"
        )
    return "; ".join(troubles) or None


def why_no_pages(receipts: list[Receipt]) -> str:
    records = sum(sum(receipt.records.values()) for receipt in receipts)
    usual = f"none of the {records:,} records is an HTML page with status 200; check the sources"
    return f"no pages to index: {next(notices(receipts), usual)}"
