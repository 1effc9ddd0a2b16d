"""The page and the reports, in a real browser."""

import json

import pytest
from conftest import EXAMPLES, POSTS, TINY, jerga_command
from playwright.sync_api import expect

WITHOUT_LABELS = """posts => posts.map(post => {
    const copy = post.cloneNode(true);
    copy.querySelectorAll(".label").forEach(label => label.remove());
    return copy.textContent;
})"""
# The words of an element's text in the order in which they are drawn, from the left.
DRAWN_ORDER = """element => {
    const words = [];
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        if (walker.currentNode.parentElement.closest(".label")) continue;
        for (const word of walker.currentNode.data.matchAll(/[\\p{L}\\p{N}]+/gu)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            words.push([range.getBoundingClientRect().x, word[0]]);
        }
    }
    return words.sort((a, b) => a[0] - b[0]).map(word => word[1]);
}"""
AS_PLAIN_TEXT = """post => {
    post.querySelectorAll(".label").forEach(label => label.remove());
    post.textContent = post.textContent;
}"""
LINES = """element => {
    const range = new Range();
    range.selectNodeContents(element);
    return new Set([...range.getClientRects()].map(box => Math.round(box.bottom))).size;
}"""


def shown(page):
    return page.locator(".post").evaluate_all(WITHOUT_LABELS)


def test_typed_posts_show_their_entities_in_their_own_direction(serve, page, expected):
    url, asked, typed = serve().url, [], [POSTS[0], POSTS[2], POSTS[3]]
    page.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: asked.append(str(error)))
    page.goto(url)
    page.fill("#posts", "\n".join(typed))
    expect(page.locator(".post")).to_have_count(3)
    assert shown(page) == typed and page.locator("#results :is(script, b)").count() == 0
    entities = expected[0] + expected[2] + expected[3]
    assert page.locator(".post mark").all_text_contents() == [entity["text"] for entity in entities]
    assert page.locator(".post .label").all_text_contents() == [
        f"{one['label']} {one['score']:.0%}" for one in entities
    ]
    assert all(address.startswith(url) for address in asked)

    for number, direction in [(0, "ltr"), (2, "rtl")]:
        post = page.locator(".post").nth(number)
        expect(post).to_have_css("direction", direction)
        places = [mark.bounding_box()["x"] for mark in post.locator("mark").all()]
        assert len(places) > 1 and places == sorted(places, reverse=direction == "rtl")


def test_the_page_asks_for_a_token_and_shows_attention(serve, page):
    page.goto(serve("--model", TINY, "--token=sesame").url)
    page.fill("#posts", "vamos a Lima")
    expect(page.locator("#problem")).to_contain_text("token")
    page.fill("#token", "sesame")
    expect(page.locator("meter").first).to_be_visible()
    tokens = json.loads(jerga_command("explain", "-m", TINY, "--json", "--text=vamos a Lima"))["tokens"]
    weights = [f"{weight:.2f}" for token in tokens for weight in token["attention"].values()]
    assert page.locator("details td").all_text_contents() == weights


def test_tag_writes_the_same_view(page, tmp_path, expected):
    jerga_command("tag", *(f"--text={post}" for post in POSTS[:5]), "--to=html", "-o", tmp_path / "posts.html")
    page.goto((tmp_path / "posts.html").as_uri())
    assert shown(page) == POSTS[:5]
    assert page.locator(".post mark").count() == sum(map(len, expected[:5]))


def test_evals_report_adds_up_to_its_scores(page, tmp_path):
    scores = json.loads(jerga_command("eval", EXAMPLES / "posts.conll", "--json", "--html", tmp_path / "eval.html"))
    page.goto((tmp_path / "eval.html").as_uri())
    *rows, spurious = (
        list(map(int, row.locator("td").all_text_contents())) for row in page.locator("#confusion tbody tr").all()
    )
    types, errors = scores["types"].values(), scores["errors"]
    assert [sum(row) for row in rows] == [counts["support"] for counts in types]
    assert [row[number] for number, row in enumerate(rows)] == [counts["correct"] for counts in types]
    assert (sum(spurious), sum(row[-1] for row in rows)) == (errors["spurious"], errors["missed"])
    assert "".join(page.locator("article > .aside").all_text_contents()).count(" · ") == sum(errors.values()) > 0


def test_markup_in_a_post_or_a_label_stays_text_in_evals_report(page, tmp_path):
    text, label = "<b>viva</b> <script>Messi</script>", "<u>X</u>"
    post = {"text": text, "entities": [{"start": 3, "end": 7, "label": label}]}
    (tmp_path / "gold.jsonl").write_text(json.dumps(post))
    jerga_command("eval", tmp_path / "gold.jsonl", "--html", tmp_path / "eval.html")
    page.goto((tmp_path / "eval.html").as_uri())
    assert set(shown(page)) == {text} and page.locator("body :is(script, u), .post b").count() == 0
    expect(page.locator("#confusion")).to_contain_text(label)


def report(page, tmp_path, *arguments):
    """Opens the page that `eval` writes, and gives its JSON."""
    scores = json.loads(jerga_command("eval", *arguments, "--json", "--html", tmp_path / "eval.html"))
    page.goto((tmp_path / "eval.html").as_uri())
    return scores


@pytest.mark.parametrize(
    "text",
    [
        "سافرت from London to Paris امس",
        "I met محمد صلاح في مصر yesterday",
        "وصل London Paris 2026 ثم مصر 15 مرة",
        "London, مصر (Paris) 10 محمد صلاح",
    ],
)
def test_marks_leave_the_words_in_the_order_of_the_plain_text(page, tmp_path, text):
    (tmp_path / "names.tsv").write_text("London\tLOC\nParis\tLOC\nمصر\tLOC\nمحمد صلاح\tPER\n")
    jerga_command("tag", f"--text={text}", "--always", tmp_path / "names.tsv", "-o", tmp_path / "posts.html")
    page.goto((tmp_path / "posts.html").as_uri())
    post = page.locator(".post")
    assert post.locator("mark").count() >= 2
    marked = post.evaluate(DRAWN_ORDER)
    post.evaluate(AS_PLAIN_TEXT)
    assert marked == post.evaluate(DRAWN_ORDER)


@pytest.mark.parametrize("token", ["barley", "افتح"])
def test_a_wrong_token_is_called_wrong(serve, page, token):
    page.goto(serve("--token=sesame").url)
    page.fill("#token", token)
    page.fill("#posts", "vamos a Miami")
    expect(page.locator("#problem")).to_have_text("The token is wrong.")


def test_the_page_says_when_the_service_stops_and_recovers_when_it_starts(serve, page):
    service = serve()
    page.goto(service.url)
    service.process.kill()
    service.process.wait()
    page.fill("#posts", "vamos a Miami")
    expect(page.locator("#problem")).to_contain_text("did not answer")
    serve(port=service.url.rpartition(":")[2])
    expect(page.locator(".post mark")).to_have_text("Miami")
    expect(page.locator("#problem")).to_be_empty()


def test_typing_outlasts_a_reload_and_half_an_emoji_does_no_harm(serve, page):
    page.goto(serve().url)
    page.fill("#posts", "vamos a Miami")
    page.reload()
    expect(page.locator(".post mark")).to_have_text("Miami")
    paste = "box => { box.value = '\\ud83d con Shakira'; box.dispatchEvent(new Event('input', {bubbles: true})); }"
    page.locator("#posts").evaluate(paste)
    expect(page.locator(".post mark")).to_have_text("Shakira")


def test_the_page_offers_types_hashtags_and_handles(serve, page):
    page.goto(serve().url)
    page.fill("#posts", "vamos a #Miami con Shakira y @BarackObama")
    marks = page.locator(".post mark")
    expect(marks).to_have_text(["Miami", "Shakira"])
    page.check("#handles")
    expect(marks).to_have_text(["Miami", "Shakira", "BarackObama"])
    page.uncheck("#hashtags")
    expect(marks).to_have_text(["Shakira", "BarackObama"])
    page.uncheck("[value=PER]")
    expect(marks).to_have_count(0)


def test_a_panel_of_attention_stays_open_and_has_a_legend(serve, page):
    page.goto(serve("--model", TINY).url)
    page.fill("#posts", "vamos a Lima\nviva Messi")
    second = page.locator("details").nth(1)
    second.locator("summary").click()
    page.fill("#posts", "vamos a Lima\nviva Messi hoy")
    expect(second.get_by_text("hoy")).to_be_visible()
    expect(second).to_contain_text("weight")


def test_pages_are_dark_in_dark_mode(serve, page, tmp_path):
    def brightness(name):
        colour = page.evaluate(f"getComputedStyle(document.body).{name}")
        return max(map(int, colour.removeprefix("rgb(").removesuffix(")").split(",")))

    page.emulate_media(color_scheme="dark")
    for visit in [lambda: page.goto(serve().url), lambda: report(page, tmp_path, EXAMPLES / "posts.conll")]:
        visit()
        assert brightness("backgroundColor") < 50 and brightness("color") > 200


def test_a_report_of_many_types_fits_a_phone(page, tmp_path):
    posts = "".join(f"viva\tO\nConstantinopla\tB-a_long_type_{number}\n\n" for number in range(12))
    (tmp_path / "gold.conll").write_text(posts)
    page.set_viewport_size({"width": 390, "height": 800})
    report(page, tmp_path, tmp_path / "gold.conll")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert {part.evaluate(LINES) for part in page.locator("tbody th bdi, .label, mark").all()[:60]} == {1}


def test_a_type_or_a_cell_leads_to_its_errors(page, tmp_path):
    (tmp_path / "both.txt").write_text("Ana B-PER B-LOC\n\nLima B-LOC O\n\nPaz B-PER O\n\nBoca B-ORG B-ORG\n")
    report(page, tmp_path, tmp_path / "both.txt", "--predicted-column=3")
    errors = page.locator("article:visible > .aside")
    page.locator("#scores").get_by_role("link", name="LOC").click()
    expect(errors).to_contain_text(["Ana", "Lima"])
    expect(errors).to_have_count(2)
    page.locator("#confusion tbody tr", has_text="PER").get_by_role("link").last.click()
    expect(errors).to_contain_text(["Paz"])
    expect(errors).to_have_count(1)
    page.get_by_role("link", name="Show all").click()
    expect(errors).to_have_count(3)


def test_a_strict_report_lists_the_errors_that_it_counts(page, tmp_path):
    (tmp_path / "both.txt").write_text("Ana B-PER I-PER\n\nLima B-LOC B-LOC\n")
    scores = report(page, tmp_path, tmp_path / "both.txt", "--predicted-column=3", "--strict")
    assert (scores["correct"], scores["predicted"], scores["errors"]["missed"]) == (1, 1, 1)
    expect(page.locator("article > .aside")).to_contain_text(["missed “Ana”"])
    assert page.locator("article mark").count() == 1


def test_a_report_says_all_that_the_terminal_does(page, tmp_path):
    flags = ["--model", TINY, "--against=built-in", "--min-score=0.25", "--map-labels=ORG=TEAM,LOC=O"]
    scores = report(page, tmp_path, EXAMPLES / "posts.conll", *flags)
    for words in [TINY.name, "0.25", f"{100 * scores['f1_interval'][0]:.1f}"[:2], "interval", "built-in"]:
        expect(page.locator("dl")).to_contain_text(words)
    (tmp_path / "gold.conll").write_text("viva\tO\nMessi\tB-person\n")
    report(page, tmp_path, tmp_path / "gold.conll")
    expect(page.locator(".warning")).to_contain_text("person")


def test_counts_have_a_chart_and_examples_whose_markup_stays_text(page, tmp_path):
    posts = "date,text\n2026-01-05,<b>viva</b> Lionel Messi\n2026-01-20,gol de Messi\n2026-01-21,otro gol de Messi\n"
    (tmp_path / "posts.csv").write_text(posts)
    jerga_command("count", tmp_path / "posts.csv", "--by=week", "-o", tmp_path / "counts.html")
    page.goto((tmp_path / "counts.html").as_uri())
    page.locator("summary").first.click() if page.locator("details:not([open])").count() else None
    assert shown(page)[0] == "<b>viva</b> Lionel Messi" and page.locator(".post b").count() == 0
    heights = [bar.bounding_box()["height"] for bar in page.locator(".chart").first.locator("rect").all()]
    assert heights[-1] == pytest.approx(2 * heights[0], rel=0.05)
