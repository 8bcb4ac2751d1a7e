"""Whatever points at a page of the manual, or at a heading in one, must find it."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]


def prose(page: Path) -> str:
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text("utf-8"))


def anchors(page: Path) -> set[str]:
    """The anchors that GitHub gives a page's headings. It numbers those that repeat."""
    headings = re.findall(r"(?m)^#+ +(.+?) *$", prose(page))
    names = [re.sub(r"\]\(.*?\)|[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
    return {f"{name}-{names[:at].count(name)}" if name in names[:at] else name for at, name in enumerate(names)}


def exists(link: str, folder: Path, page: Path) -> bool:
    path, _, anchor = link.partition("#")
    target = folder / path if path else page
    return target.exists() and (not anchor or target.suffix != ".md" or anchor in anchors(target))


def test_links_in_the_manual_lead_somewhere() -> None:
    broken = [
        f"{page.relative_to(ROOT)}: {link}"
        for page in PAGES
        for link in re.findall(r"\]\((?![a-z]+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose(page)))
        if not exists(link, page.parent, page)
    ]
    assert broken == []


def test_pages_named_in_the_source_exist() -> None:
    if not (ROOT / ".git").exists():
        pytest.skip("not a git checkout")
    search = ["git", "grep", "-IoE", r"docs/[a-z0-9/_-]+\.(md|png)(#[a-z0-9-]+)?"]
    found = subprocess.run(search, cwd=ROOT, capture_output=True, text=True, check=True).stdout.splitlines()
    assert [line for line in found if not exists(line.rpartition(":")[2], ROOT, ROOT)] == []
