"""The manual's links must lead somewhere, its settings must load, and its command lines must parse."""

import re
import shlex
import subprocess
import textwrap
from pathlib import Path

import pytest

from voiceagent.cli.arguments import parse_arguments
from voiceagent.core.config import load_config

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


def blocks(page: Path, language: str) -> list[str]:
    found = re.findall(rf"(?ms)^ *```{language}\n(.*?)^ *```", page.read_text("utf-8"))
    return [textwrap.dedent(block) for block in found]


def command_lines(page: Path) -> list[str]:
    """The arguments of each command, as the shell would pass them. One with an ellipsis is only a heading."""
    code = [*"".join(blocks(page, "sh")).splitlines(), *re.findall(r"`([^`\n]+)`", prose(page))]
    command = r"(?:^|\(|=\S* |exec voiceagent |--rm )(?:voiceagent|scripts/run) ([^|>)]+)"
    lines = [match[1].strip() for one in code if (match := re.search(command, one))]
    return [re.sub(r" \[.*?\]", "", line) for line in lines if not line.endswith(("…", "COMMAND"))]


def test_the_settings_in_the_manual_load(tmp_path: Path) -> None:
    examples = [block for page in PAGES if page.parent.name != "developers" for block in blocks(page, "toml")]
    assert len(examples) > 5
    for example in examples:
        (path := tmp_path / "example.toml").write_text(example, "utf-8")
        load_config(path)


def test_the_command_lines_in_the_manual_parse(capsys: pytest.CaptureFixture[str]) -> None:
    lines, broken = {line: page for page in PAGES for line in command_lines(page)}, []
    assert len(lines) > 25
    for line, page in lines.items():
        try:
            parse_arguments(shlex.split(line, comments=True))
        except SystemExit as stop:
            is_short = "arguments are required" in capsys.readouterr().err
            is_only_named = is_short and f"`voiceagent {line}`" in prose(page)  # prose need not say what it acts on
            broken += [f"{page.name}: {line}"] if stop.code and not is_only_named else []
    assert broken == []
