"""Every page of the built book renders in Chromium, at the widths of a phone and a laptop."""

import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from itertools import product
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[2]
HTML_DIRECTORY = ROOT / "_build" / "html"
PAGE_NAMES = re.findall(r"(?:root|file): (\S+)", (ROOT / "_toc.yml").read_text())
GET_PROSE_SCRIPT = """() => {
    const article = document.querySelector("article").cloneNode(true);
    article.querySelectorAll("pre, code, mjx-container, script").forEach(node => node.remove());
    return article.textContent;
}"""
# Lists the elements that are clipped or scroll horizontally, with every <details> open
FIND_OVERFLOW_SCRIPT = """() => {
    document.querySelectorAll("article details").forEach(details => details.open = true);
    const rightEdge = document.querySelector("article").getBoundingClientRect().right;
    const maths = "div.math, span.math mjx-math";
    const blocks = `pre, table, img, ${maths}, div.output, div.output > div, dt`;
    return [...document.querySelector("article").querySelectorAll(blocks)]
        .filter(node => node.scrollWidth > node.clientWidth + 2 && node.clientWidth
            || node.getBoundingClientRect().right > rightEdge + 2)
        .map(node => `${node.tagName} ${node.scrollWidth}: ${node.innerText.slice(0, 60)}`);
}"""


@pytest.fixture(scope="module")
def site_url():
    handler = partial(SimpleHTTPRequestHandler, directory=HTML_DIRECTORY)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(
    scope="class", params=list(product(PAGE_NAMES, [390, 1280])), ids="{0[0]}-{0[1]}".format
)
def page_load(request, site_url, browser):
    """A page that was loaded with external requests blocked, its width, and its errors."""
    name, width = request.param
    errors = []
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.route(lambda url: not url.startswith(site_url), lambda route: route.abort())
    page.on("requestfailed", lambda failed_request: errors.append(failed_request.url))
    page.on("pageerror", lambda error: errors.append(error))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    page.goto(f"{site_url}{name}.html", wait_until="networkidle")
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    yield SimpleNamespace(page=page, width=width, errors=errors)
    page.close()


class TestPage:
    @pytest.fixture
    def page(self, page_load):
        return page_load.page

    def test_page_loads_offline_without_errors(self, page_load):
        assert not page_load.errors

    def test_maths_and_roles_are_rendered(self, page):
        assert not re.findall(r"\\[a-z(\[]+|\$|\{eval\}|\{eq\}", page.evaluate(GET_PROSE_SCRIPT))
        assert not page.locator("mjx-merror").count()

    def test_images_load_and_have_alt_text(self, page):
        assert page.evaluate("[...document.images].every(image => image.naturalWidth && image.alt)")

    def test_content_fits_viewport_width(self, page, page_load):
        assert page.evaluate("document.documentElement.scrollWidth") <= page_load.width
        assert not page.evaluate(FIND_OVERFLOW_SCRIPT)

    def test_prose_has_no_default_namedtuple_docstring(self, page):
        assert "Alias for field" not in page.evaluate(GET_PROSE_SCRIPT)

    def test_internal_links_resolve(self, page, site_url):
        for link in set(page.evaluate("[...document.links].map(link => link.href)")):
            if link.startswith(site_url):
                relative_path, _, anchor = link.removeprefix(site_url).partition("#")
                html = (HTML_DIRECTORY / relative_path).read_text()
                assert not anchor or f'id="{anchor}"' in html, link


@pytest.mark.parametrize("name", ["04-niche-ga", "07-islands"])
def test_animation_plays_pauses_and_seeks(site_url, browser, name):
    page = browser.new_page()
    page.clock.install()
    page.goto(f"{site_url}book/{name}.html")
    image = page.locator(".animation img")
    button = page.locator(".animation button")
    slider = page.locator(".animation input")
    last_frame = image.get_attribute("src")

    button.click()
    page.clock.run_for(1100)
    button.click()
    paused_index = int(slider.input_value())
    page.clock.run_for(5000)
    assert 0 < paused_index == int(slider.input_value()) < int(slider.get_attribute("max"))
    assert image.get_attribute("src") != last_frame

    slider.fill(slider.get_attribute("max"))
    assert image.get_attribute("src") == last_frame
    page.close()
