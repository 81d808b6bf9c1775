"""Opens a report in Chromium, at the width of a desktop and of a phone.

STAUNCH names the binary, and `chromium` is on the PATH.
"""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

TOWER = Path(__file__).parents[2] / "examples/tower/tower.stark"
HOSTILE = '// </pre><script>window.ran = true</script><img src=x onerror="window.ran = true"> &amp; "é"'
NAME = "=<img src=x onerror='window.ran=true'>.stark"

# Each text of each figure that is shown: its box, that of its figure, and the size of its type on the screen.
TEXTS = """() => [...document.querySelectorAll("svg")].filter(svg => svg.checkVisibility()).map(svg => ({
    box: svg.getBoundingClientRect().toJSON(),
    texts: [...svg.querySelectorAll("text")].map(text => ({
        text: text.textContent,
        box: text.getBoundingClientRect().toJSON(),
        size: parseFloat(getComputedStyle(text).fontSize) * svg.getScreenCTM().a,
    })),
}))"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    (folder / NAME).write_text(f"{HOSTILE}\n{TOWER.read_text()}")
    flags = ["--sweep", "BIAS=0..=3:0.25", "--max-samples", "2000", "--report", "report.html"]
    assert subprocess.run([os.environ["STAUNCH"], "verify", NAME, *flags], cwd=folder, check=False).returncode == 4
    return folder / "report.html"


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return across > 1 and min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) > 2


@pytest.mark.parametrize("width", [1280, 360])
def test_a_report_is_whole_legible_and_inert(report, width):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        # The page's own policy is set aside, so that this sees what its markup alone would do.
        page = browser.new_page(viewport={"width": width, "height": 800}, bypass_csp=True)
        requests, complaints = [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(report.as_uri())

        assert (requests, complaints) == ([report.as_uri()], [])
        assert page.evaluate("window.ran") is None
        assert page.inner_text("h1") == f"Verification of {NAME}"
        assert page.text_content("pre.model") == (report.parent / NAME).read_text()
        assert page.locator("tbody tr").count() == 26
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if width >= 1280:
            assert page.locator(".table").evaluate("table => table.scrollWidth <= table.clientWidth")

        figures = page.evaluate(TEXTS)
        assert len(figures) == page.locator("figure").count() >= 5
        for figure in figures:
            frame, texts = figure["box"], figure["texts"]
            for index, text in enumerate(texts):
                box = text["box"]
                assert text["size"] >= 11, text
                assert frame["left"] <= box["left"] and box["right"] <= frame["right"], text
                assert frame["top"] <= box["top"] and box["bottom"] <= frame["bottom"], text
                assert not [other for other in texts[:index] if overlap(box, other["box"])], text
        browser.close()
