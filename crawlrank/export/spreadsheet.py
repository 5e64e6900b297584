"""Tables as CSV that a spreadsheet opens rightly, with crawled text kept as text."""

from codecs import BOM_UTF8

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

MONTHS = "january february march april may june july august september october november december"
MONTH = "|".join(f"{name[:3]}(?:{name[3:]})?" for name in MONTHS.split())
OF_A_NUMBER = rf"(?:[\pN\pZ\p{{Sc}}.,:/%()+-]|{MONTH})"
NOT_TEXT = "|".join(  # what a spreadsheet would run, or turn into something else
    [
        r"^[\s\pZ]*[-=+@＝＋－＠]",  # a formula
        r"^[\t\r']",  # some drop these, and look at what follows
        rf"^{OF_A_NUMBER}*\pN{OF_A_NUMBER}*(?:[ap]m)?$",  # a number, an amount, a date or a time
        r"^[\d.]+e[-+]?\d+$",  # a number with an exponent
        r"^(?:true|false|#n/a|#[a-z/0]+[!?])$",  # a truth value, or an error
    ]
)
PLAIN_NUMBER = r"^(?:0|[1-9]\d{0,10})$"  # which is shown as it is written


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """The cells, with an apostrophe before each that a spreadsheet wouldn't leave alone."""
    is_altered = pc.match_substring_regex(cells, NOT_TEXT, ignore_case=True)
    if not pc.any(is_altered).as_py():
        return cells
    is_altered = pc.and_not(is_altered, pc.match_substring_regex(cells, PLAIN_NUMBER))
    return pc.if_else(is_altered, pc.utf8_replace_slice(cells, 0, 0, "'"), cells)


def header_line(header: str, for_gephi: bool) -> bytes:
    """Without the BOM, Excel doesn't read UTF-8. With it, some Gephis miss the first column."""
    return BOM_UTF8 * (not for_gephi) + f"{header}\n".encode()


def csv_lines(table: pa.Table, texts: list[str]) -> bytes:
    """The rows. All strings are quoted, so a `;` in one never starts a cell."""
    for name in texts:
        table = table.set_column(table.column_names.index(name), name, as_text(table[name]))
    sink = pa.BufferOutputStream()
    pyarrow.csv.write_csv(table, sink, pyarrow.csv.WriteOptions(include_header=False))
    lines: bytes = sink.getvalue().to_pybytes()
    return lines
