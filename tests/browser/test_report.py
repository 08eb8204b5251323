"""The HTML report, in headless Chromium. $BUILD is a build folder with the tests."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

BUILD = Path(os.environ["BUILD"])
RECORDED = BUILD / "tests/recorded/gpu"
STEPS = BUILD / "tests/programs/stateful/steps"
CHROMIUM = shutil.which("chromium-headless-shell") or shutil.which("chromium")
MARKUP = "</script><img src=x onerror=alert(1)>\"'&amp;<!--"

# The lowest contrast of any text with what is behind it, as WCAG reckons it.
LOWEST_CONTRAST = """() => {
  const luminance = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((v) => v / 255)
    .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4))
    .reduce((sum, v, i) => sum + v * [0.2126, 0.7152, 0.0722][i], 0.05);
  const ground = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? ground(element.parentElement) : colour;
  };
  const texts = [...document.querySelectorAll("body *")].filter((e) => e.innerText);
  return Math.min(...texts.map((e) => {
    const ratio = luminance(getComputedStyle(e).color) / luminance(ground(e));
    return Math.max(ratio, 1 / ratio);
  }));
}"""


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a command's HTML. A script error, a dialog or any request fails the test."""
    trouble = []

    def open_page(*command, **options):
        path = tmp_path / "report.html"
        name, *rest = command
        subprocess.run(
            [BUILD / "bin/cudatrace", name, "--format=html", f"--output={path}", *rest],
            cwd=tmp_path,
        )
        page = browser.new_page(offline=True, **options)
        for event in ("pageerror", "console", "dialog"):
            page.on(event, trouble.append)
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request))
        page.goto(path.as_uri())
        return page

    yield open_page
    assert trouble == []


def test_the_finding_comes_first_with_its_causes(show):
    page = show("report", RECORDED / "story-shared-12")
    expect(page.locator("h2")).to_have_text(
        ["Findings", "Timeline", "Device memory", "Libraries", "Machine"]
    )
    expect(page.locator("article h3")).to_contain_text("blur_rows(float*) was launched with 2048")
    expect(page.locator("article dt")).to_have_text(
        ["launch", "from", "blamed", "fault", "fix", "fix", "more"]
    )
    expect(page.locator("#machine")).to_contain_text(
        "NVIDIA H100 80GB HBM3, compute capability 9.0"
    )
    expect(page.locator("#libraries tr", has_text="libcuda.so.580").first).to_contain_text(
        "libcudart.so.12, with dlopen"
    )
    expect(page.locator("#libraries tr", has_text="libfilter.so")).to_contain_text("at its start")


def test_frames_of_libraries_are_folded(show):
    page = show("report", RECORDED / "torch-cublas-on-full-gpu-static-13")
    own = page.locator("article li", has_text="pytorch_failures.py").first
    expect(own).to_be_hidden()
    page.get_by_text("Python stack").first.click()
    expect(own).to_be_visible()
    script = f"import ctypes; ctypes.CDLL('{STEPS.with_name('libsteps.so')}').step(b'bad')"
    page = show("run", "--", sys.executable, "-c", script)
    page.get_by_text("Native stack").click()
    expect(page.locator("article li", has_text="launch_badly")).to_be_visible()
    folded = page.locator("article li li").first
    expect(folded).to_be_hidden()
    page.get_by_text("frames of libraries").first.click()
    expect(folded).to_be_visible()


def test_a_healthy_run_has_no_finding(show):
    page = show("report", RECORDED / "healthy-pytorch-static-13")
    expect(page.locator("h1")).to_have_text("No findings")
    expect(page.locator(".bar.focus, .moment")).to_have_count(0)
    expect(page.locator("#libraries details[open] tr", has_text="libcudart.so.13")).to_contain_text(
        "with dlopen of libtorch_global_deps.so"
    )


def test_the_timeline_has_threads_and_streams_and_leads_to_each_finding(show):
    page = show("run", "--", STEPS, "launch:one", "thread:launch:two", "bad", "sync", "bad:other")
    expect(page.locator(".lane > b")).to_contain_text(["thread", "thread", "the default stream"])
    expect(page.locator("tr.focus")).to_contain_text("f=empty")
    page.locator("#finding-2").get_by_text("Show the calls before it").click()
    expect(page.locator("tr.focus")).to_contain_text("f=other")
    expect(page.locator("tr.focus")).to_be_in_viewport()
    page.locator(".bar", has_text="two").first.click()
    expect(page.locator("tr.chosen")).to_contain_text("f=two")
    page.get_by_label("Scale").select_option("To scale")
    assert page.locator(".lanes").evaluate("e => e.scrollWidth <= e.clientWidth")


def test_the_memory_chart_follows_allocations(show):
    page = show("run", "--", STEPS, "alloc:100", "alloc:300", *["launch"] * 300, "free", "bad")
    expect(page.locator("figcaption")).to_contain_text("at most 400 MiB")
    expect(page.locator("figcaption")).to_contain_text("100 MiB at the end")
    outline = page.locator(".held").get_attribute("d")
    assert "V0.0" in outline and outline.endswith("V75.0H800V100Z")
    expect(page.locator(".moment")).to_have_count(1)


def test_search_filters_and_unfolds(show):
    page = show("report", RECORDED / "story-shared-12")
    library = page.locator("#libraries tr", has_text="libfilter.so")
    expect(library).to_be_hidden()
    page.get_by_label("Search").fill("LIBFILTER")
    expect(library).to_be_visible()
    expect(page.locator("article")).to_be_visible()
    expect(page.locator("tr.focus")).to_be_hidden()
    page.get_by_label("Search").fill("no such thing")
    expect(page.locator("output")).to_have_text("0 matches")
    expect(page.locator("article")).to_be_hidden()
    page.get_by_label("Search").fill("")
    expect(page.locator("tr.focus")).to_be_visible()
    expect(library).to_be_hidden()


def test_names_stay_text(show, tmp_path):
    page = show("run", "--", STEPS, f"begin:{MARKUP}", f"note:{MARKUP}", f"launch:{MARKUP}", "bad")
    for part in ("header", "article", ".calls", "#machine"):
        expect(page.locator(part)).to_contain_text(MARKUP[:38])
    expect(page.locator("img")).to_have_count(0)
    (tmp_path / "log").write_text(f"a.c:1:1: error: {MARKUP}\n")
    expect(show("explain", "log").locator("article")).to_contain_text(MARKUP[:37])


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [320, 1280])
def test_it_is_readable(show, scheme, width):
    page = show(
        "report",
        RECORDED / "torch-bad-index-later-static-13",
        color_scheme=scheme,
        viewport={"width": width, "height": 800},
    )
    page.evaluate("document.querySelectorAll('details').forEach((e) => (e.open = true))")
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(LOWEST_CONTRAST) >= 4.5
    ground = page.evaluate("getComputedStyle(document.body).backgroundColor")
    assert (int(ground[4:].split(",")[0]) < 128) == (scheme == "dark")


def test_findings_need_no_script(show):
    page = show("report", RECORDED / "story-shared-12", java_script_enabled=False)
    expect(page.locator("article h3")).to_be_visible()


def test_a_million_calls_give_a_small_page(show, tmp_path):
    page = show(
        "run", "--ring-mb=256", "--", BUILD / "tests/programs/echo/calling", "long_run", "1000000"
    )
    expect(page.locator("tr.focus")).to_contain_text("blockDim=(2048,1,1)")
    page.get_by_label("Timeline", exact=True).select_option(index=1)
    expect(page.locator(".calls tbody tr")).to_have_count(1000)
    assert (tmp_path / "report.html").stat().st_size < 1_000_000
