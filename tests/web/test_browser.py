import re
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect, sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "cristae", "serve", "--port", "0", "--model", "fast"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        yield re.search(r"http://127\.0\.0\.1:\d+", server.stderr.readline())[0]
        server.terminate()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    page, errors = browser.new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def report(page, cristae, example, tmp_path):
    assert cristae("explain", example, "--model", "fast", "-o", tmp_path / "report.html")[0] == 0
    page.context.set_offline(True)
    page.goto((tmp_path / "report.html").as_uri())
    return page


def submit(page, address, **fields):
    page.goto(address)
    for name, text in fields.items():
        page.fill(f"[name={name}]", text)
    page.click("#submit")
    return page.frame_locator("#report")


def downloaded(page, selector):
    with page.expect_download() as download:
        page.locator(selector).first.click()
    return download.value.path().read_text()


def test_a_pasted_protein_gets_its_report_beside_a_variant(page, address, known):
    report = submit(page, address, sequences=known["SODM"], variants="p.Phe2_Thr26del")
    expect(report.locator("#proteins tbody tr")).to_contain_text("233")
    expect(report.locator(".variants tr")).to_have_count(3)


def test_an_upload_gives_the_command_lines_table(page, address, example, cristae):
    page.goto(address)
    page.set_input_files("[name=file]", example)
    page.click("#submit")
    expect(page.frame_locator("#report").locator("#proteins tbody tr")).to_have_count(8)
    ours, theirs = downloaded(page, "#tsv"), cristae("predict", example, "--model", "fast")[1]
    assert [row.split("\t")[:3] for row in ours.splitlines()] == [
        row.split("\t")[:3] for row in theirs.splitlines()
    ]


@pytest.mark.parametrize(
    ("text", "message"), [("", "Paste sequences"), ("ATGGCGTACGTTAGC" * 8, "DNA")]
)
def test_bad_input_is_explained(page, address, text, message):
    submit(page, address, sequences=text)
    expect(page.locator("#error")).to_contain_text(message)
    expect(page.locator("#submit")).to_be_enabled()


def test_markup_in_a_header_stays_text(page, address, known):
    id = "</script><img/src=x/onerror=alert(1)>"
    report = submit(page, address, sequences=f">{id} <b>bold</b>\n{known['COX17']}")
    expect(report.locator("#proteins td").first).to_have_text(id)
    expect(report.locator("h3")).to_have_text(id)
    expect(report.locator("img, b")).to_have_count(0)


def test_the_table_sorts_filters_and_downloads(report):
    report.get_by_role("button", name="Length").click()
    expect(report.locator("#proteins td").first).to_contain_text("CY1")
    report.select_option("#place", "not_mitochondrial")
    report.fill("#search", "calm")
    _, only = downloaded(report, "#download").splitlines()
    assert only.startswith("sp|P06787|CALM_YEAST\t147\tnot_mitochondrial")


def test_plots_download_as_svg(report):
    for name in ("overview", "probabilities", "wheel", "track"):
        root = ElementTree.fromstring(downloaded(report, f"[data-svg={name}]"))
        assert root.tag == "{http://www.w3.org/2000/svg}svg"


def test_a_narrow_screen_needs_no_sideways_scrolling(report, address):
    report.set_viewport_size({"width": 360, "height": 700})
    assert report.evaluate("document.documentElement.scrollWidth") <= 360
    report.context.set_offline(False)
    report.goto(address)
    assert report.evaluate("document.documentElement.scrollWidth") <= 360
