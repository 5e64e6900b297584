"""What came of reading a piece of a source."""

import json
from collections import Counter
from dataclasses import dataclass, field

from crawlrank.warc.records import Damage, Record
from crawlrank.warc.revisits import Revisit


@dataclass
class Receipt:
    """Once it is stored, its piece is read again only if its file has changed."""

    source: str
    first: int  # the offset at which reading began
    end: int = 0  # and that of the next piece's first record
    version: str = ""  # of a download: its ETag or Last-Modified
    parts: list[str] = field(default_factory=list)
    pages: int = 0
    links: int = 0
    records: dict[str, int] = field(default_factory=Counter)  # by WARC-Type
    is_wat: bool = False
    losses: dict[str, int] = field(default_factory=Counter)  # places of damage, by reason
    lost_bytes: int = 0
    first_loss: str = ""
    loses_rest: bool = False  # of its file
    simplified: dict[str, str] = field(default_factory=dict)  # how, by each costly page's URL
    cut_short: list[str] = field(default_factory=list)  # the URLs of such pages
    revisits: list[Revisit] = field(default_factory=list)  # of pages, whose originals are wanting
    originals: list[str] = field(default_factory=list)  # keys of the revisits with theirs here

    def count(self, record: Record) -> None:
        kind = record.fields.get("warc-type", "")
        self.records[kind] += 1
        if kind == "metadata" and record.block.startswith(b'{"') and b'"Envelope"' in record.block:
            self.is_wat = True

    def lose(self, damage: Damage) -> None:
        self.losses[damage.reason] += 1
        self.lost_bytes += damage.size
        self.first_loss = self.first_loss or damage.where
        self.loses_rest |= damage.loses_rest

    def add_pages_of(self, other: Receipt) -> None:
        self.parts += other.parts
        self.pages += other.pages
        self.links += other.links
        self.simplified |= other.simplified

    def encode(self) -> bytes:
        return json.dumps(vars(self)).encode()


def decode_receipt(content: bytes) -> Receipt:
    receipt = Receipt(**json.loads(content))
    receipt.revisits = [Revisit(*fields) for fields in receipt.revisits]
    return receipt
