"""The pages in headless Chromium."""

from urllib.parse import urlencode

import pytest
from selenium.webdriver import ActionChains, Keys

from tests.serve import town
from tests.serve.support import emulate
from tests.web import wait_for

VIEWS = {
    "home": "/",
    "results": "/?q=house&page=12",
    "results by rank": "/?q=the+house&order=rank",
    "respelled results": "/?q=huose+by17+by19",
    "why a match": "/page?url=town.test&q=town+hall+" + "x" * 300,
    "odd results": "/?q=markup",
    "no results": "/?" + urlencode({"q": '">' + town.MARKUP + " x" + "x" * 300}),
    "page": "/page?in=9&url=town.test",
    "odd page": "/page?" + urlencode({"url": town.ODD}),
    "long page": "/page?" + urlencode({"url": town.LONG}),
    "overview": "/overview",
    "all pages": "/pages?page=5",
    "dead ends": "/dead-ends",
    "broken": "/broken",
    "redirects": "/redirects",
    "holders": "/broken/holders?" + urlencode({"row": 1, "url": town.GONE}),
}
# The contrast of each piece of text with the nearest painted background, as WCAG defines it.
LOWEST_CONTRAST = """
const luminance = colour => {
  const [r, g, b] = colour.match(/[\\d.]+/g).map(v => v / 255)
    .map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const ground = element => {
  const colour = getComputedStyle(element).backgroundColor;
  return colour == "rgba(0, 0, 0, 0)" ? ground(element.parentElement) : colour;
};
return Math.min(...[...document.querySelectorAll("body *")].filter(e => e.innerText).map(e => {
  const ratio = luminance(getComputedStyle(e).color) / luminance(ground(e));
  return Math.max(ratio, 1 / ratio);
}));
"""


@pytest.fixture
def browser(chromium):
    emulate(chromium, 1200)
    chromium.get_log("browser")
    return chromium


def each(browser, selector, expression):
    script = f"return [...document.querySelectorAll(arguments[0])].map(e => {expression})"
    return browser.execute_script(script, selector)


def press(browser, *keys):
    ActionChains(browser).send_keys(*keys).perform()


def wait_to_see(browser, selector):
    wait_for(lambda: any(each(browser, selector, "document.readyState == 'complete'")))


def tab_to(browser, selector):
    for _ in range(60):
        press(browser, Keys.TAB)
        if outlines := each(browser, f"{selector}:focus", "getComputedStyle(e).outlineStyle"):
            assert outlines == ["solid"]
            return
    pytest.fail(f"Tab never reaches {selector}")


@pytest.mark.parametrize("view", VIEWS)
def test_a_view_is_self_contained_legible_and_fits_a_phone(site, browser, view):
    browser.get(site.url + VIEWS[view])
    assert browser.get_log("browser") == []  # a breach of the policy would be logged
    loaded = browser.execute_script(
        "return performance.getEntriesByType('resource').map(e => e.name)"
    )
    assert {url.rpartition("/")[0] for url in loaded} == {f"{site.url}/static"}
    assert each(browser, "script, main img, [style], [onerror]", "e.outerHTML") == []
    assert set(each(browser, "a", "e.protocol")) == {"http:"}
    assert len(each(browser, "h1", "e.innerText")) == 1
    for width, scheme in [(1200, "light"), (720, "light"), (320, "dark")]:
        emulate(browser, width, scheme)
        assert each(browser, "html", "e.scrollWidth") == [width]
        assert not any(each(browser, ".card, .figures > *", "e.scrollWidth > e.clientWidth"))
        assert browser.execute_script(LOWEST_CONTRAST) >= 4.5


def test_the_colours_follow_the_system(site, browser):
    browser.get(site.url)
    for scheme, is_dark in [("light", False), ("dark", True)]:
        emulate(browser, 1200, scheme)
        [red] = each(browser, "body", "getComputedStyle(e).backgroundColor.match(/[0-9]+/)[0]")
        assert (int(red) < 128) == is_dark


def test_the_keyboard_alone_goes_from_a_query_to_a_neighbour(site, browser):
    browser.get(site.url)
    wait_to_see(browser, "input:focus")
    press(browser, "by17", Keys.ENTER)
    wait_to_see(browser, ".hits")
    assert each(browser, "mark", "e.innerText") == ["by17"] * 10

    tab_to(browser, ".skip")
    press(browser, Keys.ENTER, Keys.TAB)
    assert each(browser, ".switch a:focus", "e.innerText") == ["Best match"]
    press(browser, Keys.TAB, Keys.TAB)
    assert each(browser, ".hits li:first-child h2 a:focus", "e.href")
    tab_to(browser, "[rel=next]")
    press(browser, Keys.ENTER)
    wait_to_see(browser, "[rel=prev]")
    titles = each(browser, ".hits h2", "e.innerText")
    assert len(titles) == 5

    tab_to(browser, ".standing")
    press(browser, Keys.ENTER)
    wait_to_see(browser, ".account")
    assert each(browser, "h1", "e.innerText") == titles[:1]

    tab_to(browser, ".flow a")
    neighbour = browser.switch_to.active_element.text
    press(browser, Keys.ENTER)
    wait_for(lambda: each(browser, "h1", "e.innerText") == [neighbour])


def test_back_puts_the_earlier_query_in_the_box(site, browser):
    browser.get(f"{site.url}/?q=house&top=3")
    browser.find_element("name", "q").send_keys(Keys.END, " by17", Keys.ENTER)
    wait_for(lambda: browser.title.startswith("house by17"))
    wait_to_see(browser, ".hits")
    assert len(each(browser, ".hits li", "1")) == 3
    browser.back()
    wait_for(lambda: each(browser, "[name=q]", "e.value") == ["house"])


def test_crawled_text_and_queries_stay_text(site, browser):
    query = f'">{town.MARKUP}'
    browser.get(f"{site.url}/?{urlencode({'q': query})}")
    assert browser.title == f"{query} · crawlrank"
    assert each(browser, "[name=q]", "e.value") == [query]
    assert each(browser, ".hits h2", "e.textContent") == [town.MARKUP]
    assert town.MARKUP in each(browser, ".hits p", "e.textContent")[0]
    for path in [VIEWS["odd page"], "/broken", "/page?" + urlencode({"url": town.MARKUP})]:
        browser.get(site.url + path)
        assert town.MARKUP in each(browser, "main", "e.textContent")[0]


@pytest.mark.parametrize("width", [1200, 320])
def test_each_ribbon_starts_at_its_label(site, browser, width):
    emulate(browser, width)
    browser.get(site.url + VIEWS["page"])
    rows = each(browser, ".flow li", "e.getBoundingClientRect().top + e.offsetHeight / 2")
    starts = each(
        browser,
        ".flow path",
        "(e.getPointAtLength(0).y + e.getAttribute('d').match(/([0-9.]+)Z/)[1] * 1) / 2"
        " + e.closest('.flow > svg').getBoundingClientRect().top",
    )
    assert len(rows) == 17
    assert starts == pytest.approx(rows, abs=1)
