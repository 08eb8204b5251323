"""The README and the manual say what the product does. $BUILD is a build folder with the tests."""

import os
import re
import shutil
import subprocess

import pytest
from samples import BUILD, PAGES, ROOT, SAMPLE, cudatrace, real_finding

README = (ROOT / "README.md").read_text()
GUIDE = (ROOT / "docs/errors.md").read_text()
MANUAL = "\n".join(page.read_text() for page in PAGES)
COMMANDS = re.findall(r"^  ([a-z]+) ", cudatrace("--help").stdout, re.M)
ALL_PROSE = [*PAGES, ROOT / "CHANGELOG.md", ROOT / "tests/data/logs/README.md"]
WIDEST_PROSE = 120


def without_blocks(text):
    return re.sub(r"^ *```.*?^ *```$", "", text, flags=re.M | re.S)


@pytest.mark.parametrize(("source", "shown"), SAMPLE.findall(MANUAL), ids=lambda text: text[:40])
def test_a_sample_is_what_the_product_prints(source, shown):
    assert shown == real_finding(source), "samples.py says how to write the samples anew"


@pytest.mark.parametrize("page", [README, GUIDE], ids=["README", "guide"])
def test_no_report_is_shown_unchecked(page):
    assert len(SAMPLE.findall(page)) == len(re.findall(r"^error\[", page, re.M)) > 0


def test_each_error_of_the_guide_has_a_command_a_report_and_a_row_in_the_index():
    sections = GUIDE.split("\n## ")[2:-1]
    assert len(sections) >= 12
    for section in sections:
        assert "```sh\ncudatrace " in section and SAMPLE.search(section)
        assert f"| [{section.splitlines()[0]}](#" in GUIDE


@pytest.mark.parametrize("message", re.findall(r"^## .*\n\n```\n((?s:.*?))\n```", GUIDE, re.M))
def test_a_message_of_the_guide_can_be_pasted(message):
    report = cudatrace("explain", "--elsewhere", message).stdout
    assert "error[" in report and "no-known-cause" not in report


@pytest.mark.parametrize("page", ALL_PROSE, ids=lambda page: page.name)
def test_prose_is_not_too_wide(page):
    lines = without_blocks(page.read_text()).splitlines()
    assert [line for line in lines if len(line) > WIDEST_PROSE and line[0] != "|"] == []


def test_each_command_of_the_readme_works(tmp_path):
    """On the stand-in driver. Statuses over 1 are cudatrace's own complaints."""
    blocks = "".join(re.findall(r"^```sh$(.*?)^```$", README, re.M | re.S))
    lines = re.findall(r'^(?:LD_PRELOAD=|cudatrace |eval ").*', blocks, re.M)
    lines += re.findall(r"`(cudatrace [^`]+)`", README)
    assert {line.split()[1] for line in lines} >= set(COMMANDS) - {"env"}
    story = f"#!/bin/sh\nexec {BUILD}/tests/programs/echo/mistakes story\n"
    for name in ("app", "python", "pytest"):
        (tmp_path / name).write_text(story)
        (tmp_path / name).chmod(0o755)
    shutil.copy(BUILD / "tests/fakes/echo/libcuda.so.1", tmp_path / "libplugin.so")
    shutil.copy(next((ROOT / "tests/data/logs").glob("*.log")), tmp_path / "build.log")
    for name in ("good", "bad", "received"):
        cudatrace("run", "-o", tmp_path / name, tmp_path / "app")
    path = f"{tmp_path}:{BUILD}/bin:{os.environ['PATH']}"
    for line in lines:
        result = subprocess.run(
            line.replace("/path/to", str(BUILD)),
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path},
            capture_output=True,
            text=True,
        )
        assert result.returncode in (0, 1) and "ERROR" not in result.stderr, (line, result.stderr)
    assert "2048 threads per block" in (tmp_path / "bug.html").read_text()


@pytest.mark.parametrize("page", ALL_PROSE, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
    assert page.parent.name != "docs" or f"(docs/{page.name})" in README


def test_one_version_everywhere():
    version = cudatrace("--version").stdout.split()[1]
    assert f"\n## {version}" in (ROOT / "CHANGELOG.md").read_text()
    assert not re.search(r"^version =", (ROOT / "pyproject.toml").read_text(), re.M)
    assert re.findall(r"cudatrace[-_ ]\d+\.\d+\.\d+", README + MANUAL) == []


INDEX = GUIDE.split("| You see |")[1].split("\n\n")[0]


@pytest.mark.parametrize("phrase", re.findall(r"`([^`]+)`", INDEX))
def test_a_phrase_of_the_index_is_explained_or_gets_advice(phrase):
    result = cudatrace("explain", "--elsewhere", phrase)
    if result.returncode == 2:
        assert "Paste the whole error line" in result.stderr or "needs its number" in result.stderr
    else:
        assert re.search(r"^error\[(?!no-known-cause)|^  means ", result.stdout, re.M)
