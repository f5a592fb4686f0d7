"""The page in a real headless Chromium."""

import re

import pytest

MARKUP = "</title></script><img src=x onerror=\"window.ran=1\"><i class='made'>{{7*7}}&amp;"
PHONE = {"viewport": {"width": 375, "height": 700}}

CONTRASTS = """selector => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true});
  const luminance = colour => {
    pen.fillStyle = colour;
    pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = Array.from(pen.getImageData(0, 0, 1, 1).data, c => (c / 255) ** 2.2);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const card = luminance(getComputedStyle(document.querySelector(".card")).backgroundColor);
  return Array.from(document.querySelectorAll(selector), element => {
    const style = getComputedStyle(element);
    return luminance(element instanceof SVGElement ? style.fill : style.color) / card;
  });
}"""


@pytest.fixture
def browse(chromium, results):
    """Opens the report. The test fails if the page logs or throws anything, or asks for another file."""
    contexts, trouble = [], []

    def browse(**options):
        address = results.write().as_uri()
        contexts.append(chromium.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("request", lambda request: request.url.startswith(address) or trouble.append(request.url))
        page.goto(address)
        return page

    browse.trouble = trouble
    yield browse
    for context in contexts:
        context.close()
    assert trouble == []


def add_runs_with_every_part(results, text):
    """`text` is in each field that a user or a stored file can set."""
    own = {"kernel": text, "machine": text, "dtype": text}
    for seconds in (1.0, 2.0):
        rows = [
            results.timed(n * seconds, name, params=f"N={n}", facts={"notes": text, "compile_s": 1.0}, **own)
            for n in (1, 10)
            for name in ("numpy", f"jax:{text}")
        ]
        results.add(
            *rows,
            results.timed(1.0, params=f"method={text}", size=text, device=text),
            results.failed("wrong", "dace", text, params="N=1", **own),
            name=f"{seconds}{text.replace('/', '')[:100]}",
            commit=text,
            machines={text.lower(): {text: text}},
            versions={text: text, "jax": f"{seconds}{text}"},
            kernels={text: {"source": f"def f():\n    return '{text}'  # {text}"}},
        )


def add_plain_run(results):
    results.add(
        results.timed(9e-4, params="N=1000"),
        results.timed(1.1e-3, "jax", params="N=1000", facts={"compile_s": 1.0}),
        results.failed("unsupported", "dace", params="N=1000"),
        results.timed(20.0, params="N=200"),
        results.timed(3.0, "jax", params="N=200", facts={"compile_s": 1.0, "break_even_calls": 5000}),
    )


def table_of(page, title):
    return page.locator(".table", has=page.get_by_role("heading", name=title))


def column(table, heading):
    index = table.locator("th").all_text_contents().index(heading)
    return table.locator(f"tbody tr:visible td:nth-child({index + 1})").all_text_contents()


def test_markup_in_any_label_stays_text(results, browse):
    add_runs_with_every_part(results, MARKUP)
    page = browse()
    assert page.locator("img, i, .made").count() == 0
    assert page.locator("script").count() == 1
    assert page.evaluate("window.ran") is None
    assert MARKUP in page.title()
    for part in (
        "#overview td",
        "#kernels h3",
        "pre",
        ".reason",
        "#history td",
        "#notes .prose",
        "#machine dd",
    ):
        assert MARKUP in "".join(page.locator(part).all_text_contents()), part


def test_control_characters_are_spelt_out(results, browse):
    results.add(
        results.timed(1.0, kernel="a\u202eb\x1b"), kernels={"a\u202eb\x1b": {"source": "x = '\ud800'"}}
    )
    page = browse()
    assert page.inner_text("h1") == r"a\u202eb\x1b"
    assert page.inner_text("pre") == r"x = '\ud800'"


def test_the_page_names_no_address_and_its_policy_stops_any_other_script(results, browse):
    add_runs_with_every_part(results, "plain")
    page = browse()
    assert not re.search(r"https?:|url\(|@import| src=", page.content())
    page.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'ran = 1'}))")
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in browse.trouble.pop()


def test_numbers_sort_as_numbers_and_cases_without_one_go_last(results, browse):
    add_plain_run(results)
    page = browse()
    cases, compiling = table_of(page, "All cases"), table_of(page, "Compile time")
    cases.get_by_role("button", name="median").click()
    assert column(cases, "median") == ["900 µs", "1.10 ms", "3.00 s", "20.0 s", ""]
    cases.get_by_role("button", name="median").click()
    assert column(cases, "median") == ["20.0 s", "3.00 s", "1.10 ms", "900 µs", ""]
    cases.get_by_role("button", name="size").click()
    assert column(cases, "size") == ["N=200"] * 2 + ["N=1000"] * 3
    compiling.get_by_role("button", name="break-even").click()
    assert column(compiling, "break-even") == ["5,000", "never"]


@pytest.mark.parametrize("screen", [{}, PHONE], ids=["desk", "phone"])
def test_a_filter_keeps_the_rows_that_hold_every_word(results, browse, screen):
    add_plain_run(results)
    cases = table_of(browse(**screen), "All cases")
    cases.get_by_role("searchbox").fill("JAX n=200")
    assert column(cases, "median") == ["3.00 s"]
    assert cases.locator("output").inner_text() == "1 of 5 rows"
    cases.get_by_role("searchbox").fill("")
    assert len(column(cases, "median")) == 5


def test_every_link_leads_somewhere_on_the_page(results, browse):
    add_runs_with_every_part(results, "plain")
    page = browse()
    links = set(page.eval_on_selector_all("a", "links => links.map(link => link.getAttribute('href'))"))
    assert len(links) == 8 and all(page.locator(link).count() == 1 for link in links)


def test_on_a_phone_neither_the_page_nor_a_number_is_out_of_sight(results, browse):
    add_runs_with_every_part(results, "a_long_name_without_a_space_" * 4)
    page = browse(**PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    rights = "elements => elements.map(element => element.getBoundingClientRect().right)"
    assert max(page.eval_on_selector_all("td, .time, .samples, .area", rights)) <= 375


def test_text_and_charts_stand_out_in_the_dark(results, browse):
    add_runs_with_every_part(results, "plain")
    page = browse(color_scheme="dark")
    assert min(page.evaluate(CONTRASTS, "td, a, small, .status, pre span, .area text")) > 4.5
    assert min(page.evaluate(CONTRASTS, ".length rect, .line circle")) > 3


def test_without_scripts_everything_shows_and_no_control_is_dead(results, browse):
    add_plain_run(results)
    page = browse(java_script_enabled=False)
    assert len(column(table_of(page, "All cases"), "median")) == 5
    assert page.locator("button, input").count() == 0
