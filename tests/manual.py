"""The commands and snippets that the manual shows, for the tests to run."""

import re
from pathlib import Path
from textwrap import dedent

DOCS = Path(__file__).parents[1] / "docs"
PAGES = [DOCS.parent / "README.md", *sorted(DOCS.glob("*.md"))]
BLOCK = re.compile(r"^```\w*\n(.*?)^```|^\n((?: {4}[^\n]*\n)+)", re.MULTILINE | re.DOTALL)


def blocks(page):
    return [dedent(fenced or indented) for fenced, indented in BLOCK.findall(page.read_text())]


def shown(page, containing, replacements=None):
    """The one block of a page that has this text, with the test's own paths and names in place of the page's."""
    (block,) = [block for block in blocks(DOCS / f"{page}.md") if containing in block]
    for old, new in (replacements or {}).items():
        assert old in block, old
        block = block.replace(old, str(new))
    return block
