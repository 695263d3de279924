import csv
import json
import re
from urllib.parse import unquote

import pytest

from pipeline.cli.main import main
from tests.support import EXAMPLE, wait_for


@pytest.fixture
def site(tmp_path):
    return tmp_path / "site"


@pytest.fixture
def report(command, out, site):
    """Writes the report, and returns the page of each listed program, in order."""

    def run(*options, status=0):
        outcome = command("report", out, "--output", site, *options)
        assert outcome.status == status, outcome.err
        if status == 2:
            return outcome.err
        links = re.findall(r"data-program='(.*?)'>.*?href=\"(.*?)\"", (site / "index.html").read_text("utf-8"), re.S)
        return {json.loads(program_id): site / unquote(link) for program_id, link in links}

    return run


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """A folder with `out`, the bundled example segmented and linked, and `site`, its report."""
    folder = tmp_path_factory.mktemp("example")
    out = str(folder / "out")
    assert main(["segment", str(EXAMPLE), "--output", out, "--workers", "1"]) == 0
    assert main(["topics", out]) == 0
    assert main(["report", out, "--output", str(folder / "site")]) == 0
    return folder


class Page:
    """The browser's one tab. Each action returns once its changes are stored."""

    def __init__(self, driver, name, downloads):
        self.driver, self.name, self.downloads, self.errors = driver, name, downloads, []
        driver.script.add_javascript_error_handler(lambda error: self.errors.append(error.text))

    def run(self, script, *arguments):
        """In the page's own scope, which Firefox hides from a driver's scripts."""
        function = json.dumps(f"(function () {{ {script} }})")
        return self.driver.execute_script(f"return window.eval({function})(...arguments)", *arguments)

    def wait(self, condition):
        wait_for(lambda: self.run(f"return Boolean({condition})"), seconds=20)

    def settle(self):
        self.wait("document.readyState === 'complete' && document.body.dataset.settled === 'true'")
        self.run("window.confirm = () => true")  # a driver's command that meets a closing dialog fails

    def visit(self, path, fragment=""):
        self.driver.get(path.as_uri() + fragment)
        self.settle()

    def find(self, selector, number=0):
        return self.driver.find_elements("css selector", selector)[number]

    def click(self, selector, number=0):
        target = self.find(selector, number)
        self.run("arguments[0].scrollIntoView({block: 'center'})", target)
        target.click()
        self.settle()

    def press(self, keys):
        from selenium.webdriver import ActionChains

        ActionChains(self.driver).send_keys(keys).perform()
        self.settle()

    def texts(self, selector):
        """Of the elements that are shown."""
        shown = "[...document.querySelectorAll(arguments[0])].filter((each) => each.checkVisibility())"
        return self.run(f"return {shown}.map((each) => each.textContent)", selector)

    def text(self, selector):
        return " ".join(" ".join(self.texts(selector)).split())

    def count(self, selector):
        return self.run("return document.querySelectorAll(arguments[0]).length", selector)

    def save(self, path):
        self.click("#save")
        download = self.downloads / "labels.csv"
        wait_for(lambda: list(self.downloads.iterdir()) == [download] and download.stat().st_size, seconds=20)
        with download.move(path).open(encoding="utf-8-sig", newline="") as lines:
            return list(csv.DictReader(lines))

    def load(self, path):
        self.run("say('')")
        self.find("#file").send_keys(str(path))
        self.wait("byId('message').textContent")
        return self.text("#message")

    def search(self, site, query):
        """The program, time and excerpt of each hit."""
        if not self.driver.current_url.startswith((site / "search.html").as_uri()):
            self.visit(site / "search.html")
        self.run("byId('query').value = arguments[0]; byId('form').requestSubmit()", query)
        self.wait("byId('more').hidden ? byId('outcome').textContent !== 'Searching…' : byId('more').click()")
        return list(zip(*(self.texts(f"#hits {part}") for part in (".name", "span.note", ".excerpt")), strict=True))


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    pytest.importorskip("selenium")
    from benchmarks import report_browser

    if report_browser.find(request.param) is None:
        pytest.skip(f"{request.param} or its driver is not on PATH")
    downloads = tmp_path_factory.mktemp("downloads")
    with report_browser.start(request.param, downloads) as driver:
        report_browser.resize(driver, 1200, 800)
        yield Page(driver, request.param, downloads)


@pytest.fixture
def page(browser):
    """Any script error fails the test. Its corrections are discarded afterwards."""
    browser.errors.clear()
    yield browser
    browser.run("return corrections.change([...corrections.all().keys()].map((id) => [id, null]))")
    assert not browser.errors
