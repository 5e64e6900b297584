"""A `revisit` record stores no body, and names another record that has it: its original."""

from typing import NamedTuple

from crawlrank.warc.records import Record


class Revisit(NamedTuple):
    url: str
    date: str
    ip: str
    names: list[str]  # for its original
    is_of_another_url: bool  # as far as it says
    payload: str  # the digest of the body that it stands for, if it says

    def may_repeat(self, payload: str) -> bool:
        """Whether it may stand for a body of its own URL that has this digest, or has none."""
        return not self.is_of_another_url and (not payload or self.payload in ("", payload))

    def response_from(self, original: Record) -> Record:
        own = {"warc-target-uri": self.url, "warc-date": self.date, "warc-ip-address": self.ip}
        return Record(original.fields | own, original.block)


def revisit_of(record: Record) -> Revisit:
    fields = record.fields
    url = fields.get("warc-target-uri", "").strip("<> ")
    other = fields.get("warc-refers-to-target-uri", "").strip("<> ") or url
    names = names_from(record, "warc-refers-to", other, "warc-refers-to-date")
    date, ip = fields.get("warc-date", ""), fields.get("warc-ip-address", "")
    had_no_body = fields.get("warc-profile", "").strip().endswith("server-not-modified")
    return Revisit(url, date, ip, names, other != url, "" if had_no_body else payload_of(record))


def payload_of(record: Record) -> str:
    return record.fields.get("warc-payload-digest", "").strip().lower()


def names_of(original: Record) -> list[str]:
    """Those by which a revisit may know a record."""
    if original.fields.get("warc-type", "").strip() not in ("response", "resource"):
        return []
    url = original.fields.get("warc-target-uri", "").strip("<> ")
    return names_from(original, "warc-record-id", url, "warc-date")


def names_from(record: Record, id_field: str, url: str, date_field: str) -> list[str]:
    id, date = (record.fields.get(name, "").strip() for name in (id_field, date_field))
    return [name for name in (payload_of(record), id, date and f"{url} {date}") if name]
