"""PageRank with NetworKit: its own C++ reader, and every core. URLS LINKS OUTPUT."""

import sys
from pathlib import Path

# NetworKit imports these when they are installed, and ranking needs none of them.
sys.modules.update(dict.fromkeys(["sklearn", "pandas", "matplotlib", "seaborn", "IPython"]))

import networkit  # noqa: E402

urls_path, links_path, output_path = sys.argv[1:]
urls = set(Path(urls_path).read_text().split())
reader = networkit.graphio.EdgeListReader(" ", 0, continuous=False, directed=True)
graph = reader.read(links_path)
nodes = reader.getNodeMap()
if unlisted := nodes.keys() - urls:
    for name in unlisted:
        graph.removeNode(nodes.pop(name))
for url in urls - nodes.keys():
    nodes[url] = graph.addNode()
sinks = networkit.centrality.SinkHandling.DistributeSinks
# It starts from 1/N, where this tolerance is as strict as 0.001 is from 0.25.
solver = networkit.centrality.PageRank(graph, 0.85, 0.004 / len(urls), distributeSinks=sinks)
scores = solver.run().scores()
ranked = sorted(((scores[node], url) for url, node in nodes.items()), reverse=True)
Path(output_path).write_text("".join([f"{url} {score:.10g}\n" for score, url in ranked]))
