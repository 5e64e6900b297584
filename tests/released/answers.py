"""The site that the stored files came from, and the questions that are put to them."""

import subprocess
import sys

from tests.web import page, redirect, robots, status

HOST = "http://h.test"
UTF8 = "text/html; charset=utf-8"


def article(title, text, *hrefs, content_type=UTF8, encoding="utf-8"):
    links = "".join(f' <a href="{href}">more</a> ' for href in hrefs)
    return status(200, f"<title>{title}</title><p>{text}</p>{links}".encode(encoding), content_type)


SITE = {
    "/robots.txt": robots("User-agent: *\nDisallow: /private"),
    "/": article("Marsh birds", "Herons and cranes", "/old", "/gone", "/zh", "/fault", "/private"),
    "/old": redirect("/older"),
    "/older": redirect("/herons/", 302),
    "/herons/": article("Herons", "Grey herons fish in the marsh", "/", "/ja", "/lost", "/map"),
    "/lost": redirect("/gone"),
    "/fault": status(500),
    "/map": status(200, "%PDF", "application/pdf"),
    "/zh": article(
        "苍鹭",
        "北京市的湿地有苍鹭",
        "/ko",
        "/",
        content_type="text/html; charset=gbk",
        encoding="gbk",
    ),
    "/ja": article(
        "アオサギ", "東京都の湿地にアオサギがいます", "/zh", "/gone", "/cranes?kind=grey"
    ),
    "/ko": article("왜가리", "습지 에는 왜가리 가 삽니다", "http://elsewhere.test/", "/herons/"),
    "/cranes?kind=grey": article("Cranes", "Grey cranes dance in the marsh, at the café", "/end"),
    "/end": page(text="A dead end in the marsh "),
}
QUERIES = ["marsh", "grey herons", "CAFÉ", "湿地", "北京", "アオサギ", "왜가리", "the", "absent"]


def site(url):
    return SITE.get(url.removeprefix(HOST))


def printed(*arguments, **options):
    """The lines that a crawlrank command prints."""
    command = [sys.executable, "-m", "crawlrank", *map(str, arguments)]
    return subprocess.check_output(command, encoding="utf-8", **options).splitlines()


def corpus_answers(folder):
    from crawlrank import Corpus

    corpus = Corpus(folder)
    hits = [corpus.page(number) for number in range(len(corpus))]
    return {
        "pages": [
            [hit.url, hit.rank, hit.title, hit.text, *map(numbers, [hit.links_in, hit.links_out])]
            for hit in hits
        ],
        "search": {query: [hit.url for hit in corpus.search(query)] for query in QUERIES},
        "find": [corpus.find(url).url for url in [f"{HOST}/old", "https://H.test/herons"]],
        **{
            kind: [
                [one.url, one.status, one.detail, numbers(one.holders)]
                for one in corpus.problems(kind)
            ]
            for kind in ["broken", "redirects"]
        },
        **{what: printed("export", folder, what) for what in ["ranks", "links", "index"]},
    }


def numbers(pages):
    return list(map(int, pages))


def model_answers(folder):
    return printed("country", "predict", folder / "model", folder / "unseen.warc.gz")
