"""The manual's examples, run as they are written."""

import re
import shlex
import subprocess
from pathlib import Path

from tests.support import rows
from tests.system.installation import (
    COMMAND,
    PATIENCE,
    Installation,
    read_csv,
    write_csv,
)

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```$",
        (ROOT / "docs" / page).read_text(),
        re.MULTILINE | re.DOTALL,
    )


def follow(steps, folder):
    script = f'twinsift() {{ {shlex.join(COMMAND)} "$@"; }}\n{"".join(steps)}'
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=Installation(folder / "data").environment,
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_guide_to_linking_gives_the_crosswalk_that_it_shows(tmp_path):
    printed = rows(follow(blocks("linking.md", "sh"), tmp_path))
    [shown] = map(rows, blocks("linking.md", "csv"))
    assert [row | {"score": ""} for row in printed] == [
        row | {"score": ""} for row in shown
    ]
    linked = {row["Item no"]: row for row in read_csv(tmp_path / "supplier-linked.csv")}
    assert linked["S-2"]["Product Title"] == "Kettle Vortex KX-2040, steel"
    assert len(read_csv(tmp_path / "links.csv")) == len(shown)


def test_the_tutorial_ends_with_a_cleaned_file_and_an_audited_report(tmp_path):
    _install, *steps = blocks("tutorial.md", "sh")
    follow(steps[:3], tmp_path)
    same = re.search(
        r"the same products: (.*)", (ROOT / "docs/tutorial.md").read_text()
    )[1].split(";")
    tasks = read_csv(tmp_path / "tasks.csv")
    for task in tasks:
        is_same = any(
            {task["left_id"], task["right_id"]} <= set(re.findall(r"\d+", group))
            for group in same
        )
        task["label"] = "same" if is_same else "different"
    write_csv(tmp_path / "tasks.csv", tasks)
    printed = follow(steps[3:], tmp_path)

    assert re.search(r"Precision\W+\d", printed) and re.search(
        r"Recall, end to end\W+\d", printed
    ), printed
    assert "Precision" in (tmp_path / "report.html").read_text()
    clusters = {
        row["id"]: row["cluster_id"] for row in read_csv(tmp_path / "clusters.csv")
    }
    assert clusters["101"] == clusters["201"] != clusters["102"]
    assert (
        len(read_csv(tmp_path / "cleaned.csv"))
        == len(set(clusters.values()))
        < len(clusters)
        == 15
    )


def test_the_guide_to_auditing_another_tool(tmp_path):
    def answer():
        tasks = read_csv(tmp_path / "tasks.csv")
        for task in tasks:
            same = {task["left_id"], task["right_id"]} in map(set, ("12", "45", "67"))
            task["label"] = "same" if same else "different"
        write_csv(tmp_path / "tasks.csv", tasks)

    adopt, sample, report, score, compare, conclude = blocks("other-tools.md", "sh")
    follow([adopt, sample], tmp_path)
    answer()
    printed = follow([report, score, compare], tmp_path)
    assert re.search(r"Precision +50.0%, between", printed), printed
    assert re.search(r"Recall, end to end +66.7%", printed), printed
    assert re.search(r"B-cubed F1 +100.00%", printed), printed
    assert "1\tadopted from theirs.csv" in printed
    answer()
    printed = follow([conclude], tmp_path)
    assert re.search(r"False merges +-2,.*\nMissed pairs +-1,", printed), printed


def test_the_librarys_examples():
    first, notebook = blocks("library.md", "python")
    exec(first, {})
    exec(notebook, {})


def test_every_link_between_pages_leads_to_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {
            re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
            for heading in headings
        }

    broken = []
    for page in PAGES:
        for name, anchor in re.findall(
            r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()
        ):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
