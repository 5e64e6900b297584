"""The package's folders are the layers of docs/architecture.md, and imports run down them."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
TABLE = (ROOT / "docs/architecture.md").read_text().partition("## Layers")[2].partition("\n## ")[0]
LAYERS = [re.findall(r"`(\w+)/?`", row.split("|")[1]) for row in re.findall(r"(?m)^\| `.*", TABLE)]
DEPTH = {name: depth for depth, names in enumerate(LAYERS) for name in names}


def test_every_folder_and_loose_module_is_in_the_table():
    names = {path.stem for path in (ROOT / "crawlrank").iterdir()}
    assert {name for name in names if not name.startswith("_")} == set(DEPTH)


def test_no_layer_imports_from_one_above_it():
    upward = []
    for path in ROOT.glob("crawlrank/[a-z]*/**/*.py"):
        own = path.relative_to(ROOT).parts[1]
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("crawlrank."):
                other = node.module.split(".")[1]
                if DEPTH[other] < DEPTH[own]:
                    upward.append((path.name, node.module))
    assert upward == []
