"""Markup that takes HTML's parser, or the steps after it, far more than linear time or memory."""


def numbered(template, count):
    return "".join(template.replace("#", str(number)) for number in range(count))


# Each makes about `n` tags or attributes.
SHAPES = {
    "fonts": lambda n: numbered('<p><font color="c#">text ', n),
    "nested": lambda n: "<div>text " * n,
    "stray end tags": lambda n: "<div></span>" * n,
    "end tags in comments": lambda n: "<div><!--</div>-->" * n,
    "ignored end tags": lambda n: "<span><div></span></div></x>" * n,
    "videos": lambda n: "<video>" * n + "<hr>" * n,
    "attributes": lambda n: "<p" + numbered(" a#", n) + ">",
    "attributes of the body": lambda n: numbered("<body a#>", n),
    "tag names": lambda n: numbered("<x#></x#>", n),
    "long formatting": lambda n: f'<p><b title="{"<>" * 5 * n}">' + "<p>x" * n,
    "long attributes": lambda n: (
        "<p><b" + numbered(f" a#={'x' * (n // 20)}", 100) + ">" + "<p>x" * n
    ),
    "long link": lambda n: f'<p><a href="/{"x" * 10 * n}">' + "<p>x" * n,
    "wide formatting": lambda n: "<p><b" + numbered(" a#", 500) + ">" + "<p>x" * n,
    "like formatting": lambda n: numbered("<b" + numbered(" a#", 200) + " z=#>", n // 50),
    "adoption": lambda n: f'<b title="{"x" * 10 * n}">' + "<div>" * 2000 + "</b>" * n,
    "misnested": lambda n: numbered("<i id=#><a href=#><div></i>", n),
    "tables": lambda n: "<table><tr><td>text " * n,
    "foster text": lambda n: "<table>" + "text text <tr a=b> " * n,
    "links in links": lambda n: numbered("<a href=#><object>", n // 100) + "a b " * n,
    "raised": lambda n: "<sup>" * (n // 100) + "1<br>" * n,
    "selects": lambda n: "<select>" + "<optgroup><div><option selected>x" * n,
    "options": lambda n: "<select><selectedcontent>" + "<option selected>x" * n,
    "drawings": lambda n: "<svg>" + "<g>" * n + "</x>" * n,
    "tooltips": lambda n: "<svg>" + "<g>" * (n // 100) + "<title></title>" * n,
    "templates": lambda n: "<template>" * n,
    "shadow roots": lambda n: "<div><template shadowrootmode=open>x" * min(n, 1500),
    "hidden tables": lambda n: "<table hidden><td>" * (n // 400) + "<br>" * n,
    "marks": lambda n: "a" + "\u0301\u0316" * n + " ｶ" + "ﾞ\u0301" * n,
    "long word": lambda n: "ab" * 5 * n + " " + "é" * n + " " + "a.b-" * n + "_" * n,
    "unspaced": lambda n: "".join(chr(0x4E00 + i * i % 20011) + "\n" * (i % 2) for i in range(n)),
    "links": lambda n: numbered("<a href=#>#", n),
    "long base": lambda n: f"<base href=/{'x' * 1900}/>" + numbered("<a href=#>", n),
    "sources": lambda n: f"<base href=/{'x' * 1900}/><img srcset='" + numbered("#, ", n) + "'>",
    "unclosed scripts": lambda n: "<script " * n,
    "unclosed metas": lambda n: "<meta " * n,
    "paragraphs": lambda n: "<p>x" * n,
}
