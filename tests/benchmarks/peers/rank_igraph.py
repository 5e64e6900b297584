"""PageRank with igraph: its own C reader and its default solver, PRPACK. URLS LINKS OUTPUT."""

import sys
from pathlib import Path

# igraph imports these when they are installed, and ranking needs none of them.
sys.modules.update(dict.fromkeys(["numpy", "matplotlib", "plotly", "cairo"]))

import igraph  # noqa: E402

urls_path, links_path, output_path = sys.argv[1:]
urls = set(Path(urls_path).read_text().split())
graph = igraph.Graph.Read_Ncol(links_path, names=True, weights=False, directed=True)
names = graph.vs["name"]
graph.delete_vertices([page for page, name in enumerate(names) if name not in urls])
graph.add_vertices(list(urls.difference(names)))
ranked = sorted(zip(graph.pagerank(damping=0.85), graph.vs["name"], strict=True), reverse=True)
Path(output_path).write_text("".join([f"{url} {score:.10g}\n" for score, url in ranked]))
