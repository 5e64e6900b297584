"""A build, stage by stage: parse, catalog, join, rank, shards, problems."""

from collections.abc import Sequence

import numpy as np

import pagerank
from crawlrank.build import reach, report, shards
from crawlrank.build.catalog import Catalog, read_catalog
from crawlrank.build.draft import Draft, drafting
from crawlrank.build.join import join_links, read_edges
from crawlrank.build.parse import parse_all
from crawlrank.build.problems import write_problems
from crawlrank.build.sources import Source, pieces_of
from crawlrank.build.survey import survey_of
from crawlrank.corpus import layout
from crawlrank.engines.interface import CAPACITY, Engine
from crawlrank.engines.pool import Pool
from crawlrank.errors import Failure
from crawlrank.files import progress, storage
from crawlrank.files.arrays import Array
from crawlrank.graph import ranking
from crawlrank.graph.urlkey import SPELLING_BITS

ROW_BYTES = 64  # what a page or a link takes in the stages that handle only numbers


def build(
    engine: Engine,
    files: Sequence[Source],
    output: str,
    iterations: int,
    stopwords: list[str],
    capacity: int = CAPACITY,
    index_all: bool = False,
) -> tuple[layout.Manifest, list[str]]:
    """Make a corpus, showing progress. Return its manifest, and notices about the files."""
    with drafting(output) as draft:
        pieces = pieces_of(files, engine.slots, capacity)
        receipts = parse_all(engine, draft.parsed, pieces, capacity)
        parts = [storage.join(draft.parsed, part) for done in receipts for part in done.parts]
        links = sum(receipt.links for receipt in receipts)
        rows = links + sum(receipt.pages for receipt in receipts)
        # Numbers that one task can hold are done here, sooner than any worker would start.
        light = Pool(slots=1) if rows * ROW_BYTES < capacity else engine
        catalog = read_catalog(light, parts, capacity) if parts else None
        if catalog is None or not len(pages := catalog.pages()):
            storage.remove(draft.parsed)
            raise Failure(report.why_no_pages(receipts))
        with progress.step("joining links"):
            buckets, unheld = join_links(light, catalog, pages, links, draft.joined, capacity)

        start = np.full(len(pages), 1 / len(pages))
        ranked = ranking.rank(light, read_edges, buckets, start, iterations, capacity=capacity)
        order = pagerank.falling_order(ranking.printed(ranked.scores))
        pages, ranks, outlinks = pages[order], ranked.scores[order], ranked.outlinks[order]
        numbers = np.empty(len(pages), np.int32)
        numbers[order] = np.arange(len(pages))

        borders = shards.shard_borders(catalog.sizes[pages], outlinks, engine.slots, capacity)
        survey = survey_of(light, catalog, pages, index_all)
        with progress.step(f"indexing {len(pages):,} pages"):
            shards.write_pages(
                engine, draft, catalog, pages, ranks, survey, buckets, numbers, borders, capacity
            )
        with progress.step("listing links"):
            shards.write_links(light, draft, buckets, numbers, borders)
            broken, redirects = write_problems(light, draft, catalog, buckets, numbers, capacity)
        facts = reach.places_in_site(files, catalog, pages, buckets, numbers)
        facts["dead_ends"] = reach.dead_ends_of(light, buckets, numbers, outlinks)
        write_graph(draft, catalog, pages, ranks, outlinks, originals=survey.originals, **facts)
        crawls = reach.crawls_in(files)
        manifest = layout.Manifest(
            stamp=draft.stamp,
            shards=borders,
            broken=broken,
            redirects=redirects,
            links=int(outlinks.sum()),
            damping=pagerank.DAMPING,
            changes=ranked.changes,
            stopwords=stopwords,
            languages=survey.languages,
            noindex=int(survey.is_unlisted.sum()),
            copies=int((survey.originals != np.arange(len(pages))).sum()),
            crawls=[reach.summary_of(crawl) for crawl in crawls],
            unchecked=reach.unchecked_in(files, unheld),
        )
        storage.write(storage.join(draft.corpus, layout.MANIFEST), manifest.encode())
    return manifest, [*report.notices(receipts), *filter(None, (one.notice for one in crawls))]


def write_graph(
    draft: Draft, catalog: Catalog, pages: Array, ranks: Array, outlinks: Array, **facts: Array
) -> None:
    """The numbers that concern the whole corpus, and the page that each known URL leads to."""
    leads_to = catalog.labels(pages)[catalog.ends]
    known = catalog.speaks & (leads_to >= 0)
    draft.write(
        "graph",
        0,
        ranks=ranks,
        outlinks=outlinks.astype(np.int32),
        **facts,
        identities=catalog.keys[known] >> SPELLING_BITS,
        identity_pages=leads_to[known],
    )
