"""The report as a reader gets it, in headless Chromium."""

import shutil

import pytest

from tests.analysis import reported

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}

OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"

# The size on the screen, in pixels, of the smallest text in any plot.
SMALLEST_TEXT = """Math.min(...[...document.querySelectorAll("svg text")].map(text => {
    const svg = text.ownerSVGElement, scale = svg.clientWidth / svg.viewBox.baseVal.width;
    return scale * parseFloat(getComputedStyle(text).fontSize);
}))"""

SCROLLING_PARTS = """[...document.querySelectorAll(".plot, .scroll")]
    .filter(part => part.scrollWidth > part.clientWidth + 1).length"""

CUT_OFF_TEXT = """[...document.querySelectorAll("svg text")].filter(text => {
    const own = text.getBoundingClientRect(), plot = text.ownerSVGElement.getBoundingClientRect();
    return own.left < plot.left - 2 || own.right > plot.right + 2 || own.bottom > plot.bottom + 2;
}).map(text => text.textContent)"""


def forty_wide_names():
    return reported.lone_model(classes=40, word="MAMMOTH" * 10)


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("needs `chromium` on the PATH, which Debian's package of that name gives")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, timeout=0)


@pytest.mark.parametrize(
    "make",
    [
        reported.model,
        forty_wide_names,
        reported.estimate,
        reported.evaluation,
        reported.explanation,
        reported.panels,
        reported.study,
    ],
    ids=["model", "forty classes", "estimate", "evaluation", "explanation", "panels", "study"],
)
def test_the_page_is_quiet_alone_and_legible(browser, make, tmp_path):
    (file := tmp_path / "report.html").write_text(reported.page_of(make).source, "utf-8")
    address, complaints, requests = file.as_uri(), [], []
    with browser.new_context(offline=True) as context:
        context.set_default_timeout(0)
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error.message))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        assert page.locator("svg").count() >= 1
        for screen in (PHONE, DESKTOP):
            page.set_viewport_size(screen)
            assert page.evaluate(OVERFLOW) == 0
            assert page.evaluate(SMALLEST_TEXT) >= 7.5
            assert page.evaluate(CUT_OFF_TEXT) == []
        assert page.evaluate(SCROLLING_PARTS) == 0
    assert complaints == []
    assert requests == [address]
