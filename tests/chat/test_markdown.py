from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat.markdown import excerpt, highlighting, render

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
    r"$\href{javascript:alert(1)}{x}$ \(\style{background:url(//other.example)}{x}\)",
    r"$$\text{</math><img src=x onerror=alert(1)>}$$",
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


def text_of(html):
    parts = []
    reader = HTMLParser()
    reader.handle_data = parts.append
    reader.feed(html)
    return "".join(parts).strip()


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 = 24",
        "a*b*c and (a+b)*(c+d)*e",
        "x**2 + y**2",
        "It costs $5 or $10, and at most US$20.",
        "Between $5-$10",
        "echo $HOME/$USER and ${A}${B}",
    ],
)
def test_signs_that_are_not_markup_stay(text):
    assert render(text) == f"<p>{text}</p>\n"


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("**注意：**利率", "<strong>注意：</strong>利率"),
        ("这是**“重点”**内容", "这是<strong>“重点”</strong>内容"),
        ("**Note:**利率和*（年化）*收益", "<strong>Note:</strong>利率和<em>（年化）</em>收益"),
        ("**S**pecific, *so* **2*3 is six**", "<strong>S</strong>pecific, <em>so</em> <strong>2*3"),
        (r"See \[1\] and \[2\]", "See [1] and [2]"),
        ("- [x] Done\n- [ ] Open", '<input checked=""'),
        ("a|b|c\n:-|:-:|-:\n1|2|3", '<td class="to-center">2</td>\n<td class="to-right">3</td>'),
        (r"`\(x\)` and `$y$`", r"<code>\(x\)</code> and <code>$y$</code>"),
    ],
)
def test_markup_is_read_as_it_is_meant(text, html):
    assert html in render(text)


@pytest.mark.parametrize(
    ("text", "display"),
    [
        (r"So \( x^2 \) grows", "inline"),
        ("So $x^2$ grows", "inline"),
        ("面积是$x^2$平方米", "inline"),
        ("$$x^2$$", "block"),
        (r"\[ x^2 \]", "block"),
        ("Thus:\n$$\nx^2\n+ 1\n=\n5\n$$\nand on", "block"),
        ("1. First:\n   \\[\n   x^2\n   - 1\n   \\]", "block"),
    ],
)
def test_maths_becomes_mathml(text, display):
    html = render(text)
    assert f'<math display="{display}"><mrow><msup><mi>x</mi><mn>2</mn></msup>' in html
    assert not {"$", "\\"} & set(html)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"\(a<b\)", "a<b"),
        (r"\(5% + 1\)", "5%+1"),
        (r"\(\text{<b>x</b>}\)", "<b>x</b>"),
        (r"\(\left( x^ \)", r"\left( x^"),
        ("$$ x^2 is still being written", "$$ x^2 is still being written"),
    ],
)
def test_maths_loses_no_character(text, shown):
    assert text_of(render(text)) == shown


def test_aligned_equations_become_rows():
    html = render(r"$$\begin{aligned} a &= b \\ c &= d \end{aligned}$$")
    assert (html.count("<mtr>"), text_of(html)) == (2, "a=bc=d")


def has_colours():
    return '<span class="kt">' in render("```c\nint x;\n```")


def test_code_that_is_slow_to_highlight_goes_without_colours():
    code = "int main" + "\n" * 16_000  # C's lexer would spend most of a minute in one match.
    assert f"<code>{code}</code>" in render(f"```c\n{code}```")
    assert has_colours()


def test_a_highlighter_that_was_killed_costs_one_block_its_colours():
    process = highlighting._highlighter()
    process.kill()
    process.wait()
    assert [has_colours(), has_colours()] == [False, True]


def test_code_in_an_unknown_language_or_any_script_is_shown_whole():
    for language in ("python", "nonesuch"):
        assert "名字 = '<é>'" in text_of(render(f"```{language}\n名字 = '<é>'\n```"))


@pytest.mark.parametrize(
    ("language", "code"),
    [
        ("html", "<style>p { color: red }</style><script>let x = 1</script>"),
        ("markdown", "```ruby\nputs 1\n```\n"),
        ("swift", "let view = UIView()"),
    ],
)
def test_a_language_that_loads_others_is_coloured_on_first_use(language, code):
    highlighting._highlighter().communicate()
    highlighting._highlighter.cache_clear()
    assert "<span" in highlighting.highlight(code, language)


def shown(text):
    parts = []
    reader = HTMLParser()
    reader.handle_data = parts.append
    reader.feed(render(text))
    return "".join(parts)


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("| Distance | $|a-b|$ | metres |", ["Distance", "|a−b|", "metres"]),
        ("| Pipe | `ls | wc` | lines |", ["Pipe", "ls | wc", "lines"]),
        (r"| Norm | $\|x\|$ | none |", ["Norm", "‖x‖", "none"]),
        ("| One | two | three | four |", ["One", "two", "three | four"]),
        ("|5$|10$|15$|", ["5$", "10$", "15$"]),
    ],
)
def test_no_cell_of_a_table_is_lost(row, cells):
    assert shown(f"| A | B | C |\n|---|---|---|\n{row}").split("\n")[-7:-4] == cells


@pytest.mark.parametrize(
    ("text", "markup"),
    [
        ("| Plan |\n|---|\n| Ferry at nine<br>Museum at two |", "nine<br>\nMuseum"),
        (r"设绳长为$x$cm，剪去一半后剩下$\frac{x}{2}$cm。", "</math>cm，剪去一半后剩下<math"),
        (r"It is $\ce{CaCO3 -> CaO + CO2}$.", r"<code>\ce{CaCO3 -&gt; CaO + CO2}</code>"),
        (r"$\cancel{2}x$", 'notation="updiagonalstrike"'),
        ("\\begin{equation}\na = b\n- c\n\\end{equation}", '<math display="block">'),
        ("See https://example.com/a_b_c.", 'href="https://example.com/a_b_c"'),
        ("见https://example.com/a，然后重试", 'href="https://example.com/a"'),
        ("Edit setup.py in $HOME/$USER", "<p>Edit setup.py in $HOME/$USER</p>"),
        ("[Note]: urgent", "<p>[Note]: urgent</p>"),
        ("1. a\n3. b", '<li value="3">'),
        ("1. a\n2. b\n1. c", '<li value="1">c'),
        (r"\begin{center} Dear Sir \end{center}", "Dear Sir"),
        ("```python title=a.py\n1\n```", "python title=a.py"),
    ],
)
def test_what_models_write_is_rendered_or_shown_whole(text, markup):
    assert markup in render(text)


@given(st.lists(st.sampled_from(["7", " 7 ", "|", "$", "`", "\n", "\n|-|-|\n", "\\(", "\\)", "^"])))
def test_no_figure_is_lost_in_any_mixture(parts):
    text = "".join(parts)
    assert shown(text).count("7") == text.count("7")
