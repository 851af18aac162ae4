"""The manual's links lead somewhere, and its lists agree with the product."""

import re

import manual
import pytest

from harness import ROOT, finish, start

CONFIG = ROOT / "docs" / "config.md"


def links(text):
    return re.findall(r"\]\((?!https?:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", text))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", manual.prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


def quoted(text):
    return set(re.findall(r"`([^`\n]+)`", text))


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_links_resolve(page):
    assert [link for link in links(manual.prose(page)) if not resolves(page, link)] == []


def test_the_readme_lists_every_page():
    rows = re.findall(r"^\|.*", manual.prose(ROOT / "README.md"), re.MULTILINE)
    pages = {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")}
    assert pages - set(links("\n".join(rows))) == set()


def test_the_architecture_has_the_folders():
    table = manual.section(ROOT / "docs" / "architecture.md", "## Folders")
    rows = dict(re.findall(r"^\| `src/(\w+)/` \|(.*)", table, re.MULTILINE))
    assert rows.keys() == {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}
    for name, row in rows.items():
        inner = {f"{path.name}/" for path in (ROOT / "src" / name).iterdir() if path.is_dir()}
        assert inner == {word for word in quoted(row) if re.fullmatch(r"\w+/", word)}, name


def test_the_page_on_commands_has_those_of_run():
    commands = re.findall(r"^  (\S+)", finish(start([ROOT / "run", "help"])).stdout, re.MULTILINE)
    table = manual.section(ROOT / "docs" / "command.md", "## ./run")
    assert set(re.findall(r"`\./run ([\w-]+)", table)) == set(commands)


def keys(use=""):
    """Those of the product's table that have this use, or all."""
    source = (ROOT / "src" / "cntk" / "plan" / "key_table.c").read_text()
    return set(re.findall(rf'^    {{"(\w+)",[^}}]*{use}', source, re.MULTILINE))


def listed_keys(text):
    """What stands in the columns of keys, in all tables."""
    found = set()
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        heads, *rows = ([cell.strip() for cell in row.split("|")] for row in table.splitlines())
        columns = [i for i, head in enumerate(heads) if head in ("Key", "Keys", "In `format`")]
        found |= {key for row in rows for i in columns for key in quoted(row[i])}
    return found


def test_the_reference_has_every_key_and_no_other():
    assert keys() - quoted(manual.prose(CONFIG)) == set()
    listed = listed_keys(manual.section(CONFIG, "## Keys"))
    assert len(listed) > 100
    assert listed - keys() == set()


def test_the_reference_says_which_keys_are_ignored_or_refused():
    # A builder is marked so that an inactive one draws no warning.
    ignored = {key for key in keys("TT_KEY_IGNORED") if not key.endswith("NetworkBuilder")}
    assert listed_keys(manual.section(CONFIG, "## Ignored keys")) - {"write"} == ignored
    assert quoted(manual.section(CONFIG, "## What is refused")) >= keys("TT_KEY_REFUSED") != set()
