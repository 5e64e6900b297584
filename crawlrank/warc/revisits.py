"""A `revisit` record stores no body, and names another record that has it: its original."""

import re
from typing import NamedTuple

from crawlrank.warc.records import HEAD_END, Record

OK = re.compile(rb"\s*HTTP/\S+ +200")
# The header lines that say what a body means. The others may say how it is stored.
MEANING = re.compile(rb"(?im)^(?:content-type|link|refresh|x-robots-tag):[^\r\n]*")


class Revisit(NamedTuple):
    url: str
    date: str
    ip: str
    names: list[str]  # for its original
    is_of_another_url: bool  # as far as it says
    payload: str  # the digest of the body that it stands for, if it says
    meaning: str  # its own headers, if it was a 200

    @property
    def key(self) -> str:
        return f"{self.url} {self.date}"

    def may_repeat(self, payload: str, meaning: str) -> bool:
        """Whether it may say no more than this reply for its own URL, whose digest may be ""."""
        is_same = not payload or (self.payload in ("", payload) and self.meaning in ("", meaning))
        return is_same and not self.is_of_another_url

    def response_from(self, original: Record) -> Record:
        """The original's body, under this revisit's own headers if it has any."""
        own = {"warc-target-uri": self.url, "warc-date": self.date, "warc-ip-address": self.ip}
        block = original.block
        if self.meaning and original.fields["warc-type"].strip() == "response":
            head, *body = HEAD_END.split(block, 1)
            others = [line for line in head.splitlines()[1:] if not MEANING.match(line)]
            lines = [b"HTTP/1.1 200 OK", self.meaning.encode("latin-1"), *others]
            block = b"\r\n".join([*lines, b"", *body])
        return Record(original.fields | own, block)


def revisit_of(record: Record) -> Revisit:
    fields = record.fields
    url = fields.get("warc-target-uri", "").strip("<> ")
    other = fields.get("warc-refers-to-target-uri", "").strip("<> ") or url
    names = names_from(record, "warc-refers-to", other, "warc-refers-to-date")
    date, ip = fields.get("warc-date", ""), fields.get("warc-ip-address", "")
    had_no_body = fields.get("warc-profile", "").strip().endswith("server-not-modified")
    payload = "" if had_no_body else payload_of(record)
    return Revisit(url, date, ip, names, other != url, payload, meaning_of(record))


def payload_of(record: Record) -> str:
    return record.fields.get("warc-payload-digest", "").strip().lower()


def meaning_of(record: Record) -> str:
    if not OK.match(record.block):
        return ""
    end = HEAD_END.search(record.block)
    lines = MEANING.findall(record.block, 0, end.start() if end else len(record.block))
    return b"\r\n".join(lines).decode("latin-1")


def names_of(original: Record) -> list[str]:
    """Those by which a revisit may know a record."""
    if original.fields.get("warc-type", "").strip() not in ("response", "resource"):
        return []
    url = original.fields.get("warc-target-uri", "").strip("<> ")
    return names_from(original, "warc-record-id", url, "warc-date")


def names_from(record: Record, id_field: str, url: str, date_field: str) -> list[str]:
    id, date = (record.fields.get(name, "").strip() for name in (id_field, date_field))
    return [name for name in (payload_of(record), id, date and f"{url} {date}") if name]
