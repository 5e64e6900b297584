"""The failures that a user can mend. Each message is one line: the cause, then the way out."""


class Failure(Exception):
    """The job can't be done as asked. The command exits with 1."""


class Usage(Failure):
    """The arguments don't make sense together. The command exits with 2."""
