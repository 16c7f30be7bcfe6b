"""What import-linter does not see."""

import re
from pathlib import Path

import grimp
import networkx as nx

ROOT = Path(__file__).parents[1]
PACKAGES = ("twinsift", "evaluation", "annotation", "catalog", "dedup_engine")
DJANGOS = {"models", "migrations", "views", "api", "templatetags"}


def test_no_circle_runs_through_a_packages_own_module():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {
        one: graph.find_modules_directly_imported_by(one) for one in graph.modules
    }
    assert next(nx.simple_cycles(nx.DiGraph(imports)), None) is None


def test_the_architecture_page_shows_the_tree():
    page = (ROOT / "docs/architecture.md").read_text()
    shown = dict(re.findall(r"^    (\w+)/ .*\n {8}(.*)", page, re.MULTILINE))
    assert tuple(shown) == PACKAGES
    for package, listed in shown.items():
        found = {path.parent.name for path in ROOT.glob(f"{package}/*/__init__.py")}
        assert set(re.findall(r"\w+", listed)) - DJANGOS == found - DJANGOS
