from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat.markdown import excerpt, render

HOSTILE = [
    "![x](https://other.example/a.png?secret=1)",
    "![x][r]\n\n[r]: //other.example/a.png",
    "<script>alert(1)</script>",
    '<img src=x onerror="alert(1)">',
    "<iframe src=https://other.example></iframe>",
    '<div hx-post="/memories/forget/" hx-trigger="load">',
    "[x](javascript:alert(1))",
    "[x](data:text/html,<script>alert(1)</script>)",
    '[x](https://other.example "a\\" onmouseover=\\"alert(1)")',
    '```"><script>alert(1)</script>\n<img src=x>\n```',
    "<style>body{background:url(//other.example)}</style>",
]


def active_parts(html):
    """Whatever in the HTML could fetch or run something."""
    found = []

    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            if tag in {"script", "img", "iframe", "style", "link", "form", "svg", "object"}:
                found.append(tag)
            for name, value in attributes:
                runs = name == "href" and value.lower().startswith(("javascript:", "data:"))
                if runs or name in {"src", "style"} or name.startswith(("on", "hx-", "data-hx")):
                    found.append(name)

    Reader().feed(html)
    return found


@pytest.mark.parametrize("text", HOSTILE)
def test_nothing_in_a_reply_is_fetched_or_run(text):
    assert active_parts(render(text)) == []


@given(st.lists(st.sampled_from([*HOSTILE, "`", "```", "\n", "\n\n", "> ", "[", "](", ")", "|"])))
def test_nor_in_any_mixture(parts):
    assert active_parts(render("".join(parts))) == []


def test_the_check_would_notice():
    assert active_parts(HOSTILE[3]) == ["img", "src", "onerror"]


def test_an_image_becomes_a_link():
    assert ">Image: cat</a>" in render("![cat](https://other.example/cat.png)")


def test_code_is_highlighted_and_has_a_copy_button():
    html = render("```python\ndef f(): ...\n```")
    assert ('<span class="k">def</span>' in html, "data-copy=" in html) == (True, True)


def test_an_excerpt_has_the_words_without_the_marks():
    text = "# Stew\n\nA **rich** one,\nwith `salt`.\n\n- beans\n- [kale](https://example.com)"
    assert excerpt(text, 80) == "Stew · A rich one, with salt. beans · kale"
    assert excerpt(text, 7) == "Stew ·…"
