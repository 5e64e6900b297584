"""The WARC records that one visit leaves: its replies, and last a note of how it went."""

import re
from enum import Enum, auto
from typing import NamedTuple

import crawler
from crawler import Reply, Skip, Visit
from crawlrank.warc import writing
from crawlrank.warc.records import Record, fields_of

TOO_MANY_REQUESTS = 429


class Kind(Enum):
    PAGE = auto()  # a response with its body
    REVISIT = auto()  # of a page that hasn't changed
    OTHER = auto()  # a response without a body, or why there was none
    VISIT = auto()  # a note
    CHECK = auto()  # a note, of a visit that asked for no body


class Packed(NamedTuple):
    kind: Kind
    url: str
    data: bytes  # the record, gzipped


class Facts(NamedTuple):
    """What a later run needs of a page, so that it never parses the page again."""

    links: list[str]
    nofollow: list[str]  # those of the links
    embeds: list[str]
    etag: str
    modified: str
    robots: str  # its X-Robots-Tag
    fingerprint: str  # of all in the reply that a build reads


class Outcome(NamedTuple):
    hops: list[str]
    skip: Skip | None
    answered: int  # how many of the hops have a record
    status: int  # of the last reply, or 0

    @property
    def is_final(self) -> bool:
        """Whether asking again in the same crawl would be pointless. A block may be lifted."""
        is_open = self.status in (401, 403) or self.status in crawler.TEMPORARY
        is_temporary = self.skip is not None and self.skip.temporary
        return self.answered == len(self.hops) and not is_open and not is_temporary


def status_of(visit: Visit) -> int:
    """That of the last hop, or 0 if it gave no reply."""
    return visit.replies[-1].status if len(visit.replies) == len(visit.hops) else 0


def bodiless(kind: Kind, visit: Visit, is_verdict: bool) -> tuple[Outcome, list[Packed]]:
    """A visit that gave no page. If its skip `is_verdict` on its last hop, that is recorded too."""
    records = [other_record(reply) for reply in visit.replies]
    last = visit.hops[-1]
    if status_of(visit) == TOO_MANY_REQUESTS:  # which says nothing about the URL
        records.pop()
    elif is_verdict and visit.skip and len(records) < len(visit.hops):
        looped = [record for record in records if record.url == last]
        fields = {"fetch-error": visit.skip.reason}
        if len(visit.replies) > crawler.MAX_REDIRECTS:
            fields["endless"] = "1"
        error = writing.metadata_record(last, fields.items())
        records.append(looped[0] if looped else Packed(Kind.OTHER, last, error))
    outcome = Outcome(visit.hops, visit.skip, len(records), status_of(visit))
    return outcome, [*records, note_record(kind, outcome)]


def other_record(reply: Reply) -> Packed:
    return Packed(Kind.OTHER, reply.url, writing.response_record(reply._replace(body=None)))


def note_record(kind: Kind, outcome: Outcome, facts: Facts | None = None) -> Packed:
    fields: list[tuple[str, object]] = [("hop", hop) for hop in outcome.hops]
    fields += [
        ("outcome", outcome.skip.reason if outcome.skip else "page"),
        ("purpose", kind.name.lower()),
        ("temporary", int(bool(outcome.skip and outcome.skip.temporary))),
        ("answered", outcome.answered),
        ("status", outcome.status),
    ]
    for name, value in facts._asdict().items() if facts else ():
        fields.append((name, " ".join(value) if isinstance(value, list) else value))
    return Packed(kind, outcome.hops[0], writing.metadata_record(outcome.hops[0], fields))


def kind_of(record: Record) -> Kind | None:
    warc_type = record.fields.get("warc-type")
    if warc_type == "response":
        return Kind.OTHER if "warc-truncated" in record.fields else Kind.PAGE
    if warc_type == "revisit":
        return Kind.REVISIT
    if warc_type != "metadata":
        return None
    if not record.block.startswith(b"hop: "):
        return Kind.OTHER
    return Kind.CHECK if b"\npurpose: check" in record.block else Kind.VISIT


def outcome_in(note: Record) -> Outcome:
    """A note of format 1 has only its hops and its outcome, in which a status can be read."""
    hops = re.findall(r"(?m)^hop: (\S+)", note.block.decode())
    fields = fields_of(note.block)
    reason = fields["outcome"]
    skip = None if reason == "page" else Skip(reason, fields.get("temporary") == "1")
    status = fields.get("status") or "".join(re.findall(r"^HTTP (\d+)", reason)) or 0
    return Outcome(hops, skip, int(fields.get("answered", len(hops))), int(status))


def facts_in(note: Record) -> Facts | None:
    fields = fields_of(note.block)
    if "fingerprint" not in fields:
        return None
    return Facts(
        fields["links"].split(),
        fields["nofollow"].split(),
        fields["embeds"].split(),
        fields["etag"],
        fields["modified"],
        fields["robots"],
        fields["fingerprint"],
    )
