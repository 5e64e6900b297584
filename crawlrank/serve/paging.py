"""Long lists, shown a page at a time."""

import re
from dataclasses import dataclass
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request

LARGEST_NUMBER = 999_999_999


def whole_number(request: Request, name: str, default: int, most: int = LARGEST_NUMBER) -> int:
    """A parameter of the address that counts from 1."""
    text = request.query_params.get(name) or str(default)
    if not re.fullmatch("[0-9]{1,9}", text) or not 1 <= int(text) <= most:
        raise HTTPException(400, f"“{name}” must be a whole number from 1 to {most:,}.")
    return int(text)


class PastTheEnd(HTTPException):
    def __init__(self, number: int, back: str) -> None:
        super().__init__(404, f"This list ends before page {number:,}.")
        self.back = back  # the address of its first page


@dataclass(frozen=True)
class Pager:
    request: Request
    size: int
    total: int
    parameter: str = "page"  # a view with two lists has one for each

    def __post_init__(self) -> None:
        if self.number > self.last:
            raise PastTheEnd(self.number, self.link(1))

    @property
    def number(self) -> int:
        return whole_number(self.request, self.parameter, 1)

    @property
    def last(self) -> int:
        return max(-(-self.total // self.size), 1)

    @property
    def start(self) -> int:
        return (self.number - 1) * self.size

    @property
    def stop(self) -> int:
        return min(self.start + self.size, self.total)

    def nearby(self) -> range:
        """Up to five page numbers around this one."""
        first = max(min(self.number - 2, self.last - 4), 1)
        return range(first, min(first + 4, self.last) + 1)

    def link(self, number: int) -> str:
        parameters = {**self.request.query_params, self.parameter: number}
        return f"{self.request.scope['path']}?{urlencode(parameters)}"
