"""Serve a corpus as a small site: search, why each page ranks where it does, and broken links.

crawlrank serve site.corpus --port 8000
"""

import argparse
from ipaddress import ip_address

from crawlrank.errors import Usage
lazy from crawlrank.serve import server
lazy from crawlrank.serve.app import create_app
lazy from crawlrank.serve.live import LiveCorpus


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpus", metavar="CORPUS", help="a folder made by `crawlrank build`")
    parser.add_argument(
        "--port", type=int, default=8000, metavar="P", help="default: 8000; 0 takes any free port"
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="where to listen (default: 127.0.0.1, which only this machine can reach)",
    )


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.port <= 65535:
        raise Usage("--port must be from 0 to 65535")
    try:
        address = ip_address("127.0.0.1" if args.host == "localhost" else args.host)
    except ValueError:
        raise Usage("--host must be an IP address, such as 127.0.0.1 or 0.0.0.0") from None

    server.raise_open_file_limit()
    live = LiveCorpus(args.corpus)
    with server.listen(address, args.port) as listener:
        app = create_app(live, server.allowed_hosts(address))
        url = f"http://{server.host_name(address)}:{listener.getsockname()[1]}/"
        server.serve(app, listener, f"Serving {args.corpus} at {url} (Ctrl-C stops it)")
