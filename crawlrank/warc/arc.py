"""ARC, the format before WARC. A record is one line of fields, and then a reply as it came."""

import re

LONGEST_LINE = 8200  # bytes
LINE = re.compile(
    rb"""
    (?P<url>[a-z][a-z0-9+.-]{1,15}:[^\n]{0,4000}?)  # some have spaces in them
    [ ](?P<ip>\S{1,45})
    [ ](?P<date>\d{8})(?P<time>\d{4,6})\d{0,4}
    (?:[ ][^\n]{0,4000})?                           # a content type; in version 2, more
    [ ](?P<length>\d{1,19})\r?\n
    """,
    re.VERBOSE,
)


def warc_fields(line: re.Match[bytes]) -> dict[str, str]:
    """The fields that the record would have in a WARC file."""
    url, ip, date, time, length = (part.decode("latin-1") for part in line.groups())
    return {
        "warc-type": "warcinfo" if url.startswith("filedesc:") else "response",
        "warc-target-uri": url,
        "warc-ip-address": "" if ip in ("-", "0.0.0.0") else ip,
        "warc-date": f"{date}T{time}Z",
        "content-length": length,
    }
