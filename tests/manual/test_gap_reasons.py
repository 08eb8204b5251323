"""docs/coverage.md describes exactly the gaps that the code can report.

The catalog suite compares the page with src/model/gap_reasons.c.
"""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def reasons_in(source: str) -> set[str]:
    """The names among the arguments of note_gap, add_gap and their variants."""
    calls = re.findall(r'(?:note|add)_\w*gap\w*\(((?:"[^"]*"|[^";{])*)', source)
    literals = (literal for call in calls for literal in re.findall(r'"([^"]*)"', call))
    return {literal for literal in literals if re.fullmatch(r"[a-z]+(-[a-z]+)*", literal)}


def test_reasons_are_found_in_calls_alone() -> None:
    source = 'writer_note_gap(a ? "b-c"\n: "d", "e; f"); puts("g");'
    assert reasons_in(source) == {"b-c", "d"}


def test_the_page_has_the_reasons_that_the_code_gives() -> None:
    files = (file for top in ("preload", "src", "tools") for file in (ROOT / top).rglob("*.[ch]"))
    given = {reason for file in files for reason in reasons_in(file.read_text())}
    page = (ROOT / "docs/coverage.md").read_text()
    assert given == set(re.findall(r"^### (.*)", page, re.M))
