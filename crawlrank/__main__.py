"""`python -m crawlrank`."""

import sys

from crawlrank.cli import main

if __name__ == "__main__":
    sys.exit(main())
