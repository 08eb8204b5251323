"""The reports that the manual shows, and what the product really prints for each.

A comment above a block names its source: `report RUN` for a recorded run, or `explain MESSAGE`.
`without LABEL...` after that leaves rows out. To write the blocks anew:

    BUILD=build/test python3 tests/manual/samples.py
"""

import os
import re
import shlex
import subprocess
import textwrap
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ["BUILD"]).resolve()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SAMPLE = re.compile(r"(?<=^<!-- )((?:report|explain) .*) -->\n```\n((?s:.*?))```$", re.M)
WIDTH = 108
TEXT_COLUMN = 11


def cudatrace(*arguments):
    return subprocess.run([BUILD / "bin/cudatrace", *arguments], capture_output=True, text=True)


def wrap(row):
    indentation = " " * (TEXT_COLUMN if row.startswith(" ") else 4)
    return textwrap.fill(
        row, WIDTH, subsequent_indent=indentation, break_long_words=False, break_on_hyphens=False
    )


def real_finding(source):
    command, operand, *rest = shlex.split(source)
    left_out = rest[1:]
    if command == "report":
        operand = BUILD / "tests/recorded" / operand
    finding = re.search(r"^error\[.*\n(  .*\n)+", cudatrace(command, operand).stdout, re.M)[0]
    rows = finding.splitlines()
    assert set(left_out) <= {row.split()[0] for row in rows}, source
    return "".join(wrap(row) + "\n" for row in rows if row.split()[0] not in left_out)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(
            SAMPLE.sub(lambda m: f"{m[1]} -->\n```\n{real_finding(m[1])}```", page.read_text())
        )
