import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from okt_core.report.page import render
from okt_core.report.settings import ReportSettings

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, results, markup, tmp_path):
    """The open report. A test fails if it makes a request or logs an error."""
    file = tmp_path / "report.html"
    file.write_bytes(render(results, "java", ReportSettings(title=markup)).encode())
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    page.on("request", lambda request: request.url != file.as_uri() and faults.append(request.url))
    page.goto(file.as_uri())
    yield page
    page.close()
    assert not faults


def test_an_instructor_reaches_the_predicted_change_without_loading_plotly(page):
    expect(page.locator(".tile.risk b")).to_have_text("1")
    page.get_by_role("link", name="All students").click()
    page.get_by_role("searchbox").fill("CAL-")
    expect(page.locator("tbody tr:visible")).to_contain_text(["in training"])
    expect(page.locator("tbody tr:visible")).to_have_count(1)
    page.go_back()
    page.get_by_role("link", name="bea-0042").click()
    expect(page.locator(".removed")).to_have_text("return a < 0;")
    expect(page.locator(".added")).to_have_text("return a <= 0;")
    assert page.evaluate("window.Plotly") is None


def test_students_text_stays_text_on_every_page(page, markup):
    names = page.eval_on_selector_all("body > template", "pages => pages.map(each => each.id.slice(5))")
    assert len(names) == 10
    for name in names:
        page.evaluate("name => { location.hash = name; openPage(); }", name)
        assert page.locator(".broke, a[href=x]").count() == 0
        assert markup in page.locator("main").text_content() or name == "problem-1"


def test_figures_draw_when_reached_and_hovers_show_text_as_text(page, markup):
    page.get_by_role("link", name="For researchers").click()
    page.wait_for_selector(".js-plotly-plot")
    assert page.locator(".map.js-plotly-plot").count() == 0

    by_problem = page.locator("section", has_text="CodeBLEU by problem")
    by_problem.scroll_into_view_if_needed()
    by_problem.locator(".point").first.hover(force=True)
    expect(by_problem.locator(".hovertext")).to_contain_text(f"first{markup}")

    page.locator(".map").scroll_into_view_if_needed()
    page.locator(".map .point").first.hover(force=True)
    expect(page.locator("#pointed pre")).to_contain_text(markup)
