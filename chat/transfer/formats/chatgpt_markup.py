"""Takes the marks of ChatGPT's own interface out of an answer, and keeps its words."""

import re

_ENTITY = re.compile('\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue201]{0,500}\ue201')
_MARKER = re.compile(
    "\ue200[^\ue200\ue201]{0,2000}\ue201|[\ue200-\ue206]| ?【\\d[\\d:]*†[^】]{0,200}】"
)
_CODE = re.compile(r"(^[ \t]*```.*?(?:^[ \t]*```|\Z)|`[^`\n]{1,500}`)", re.DOTALL | re.MULTILINE)
_LAYOUT = re.compile(
    r"^[ \t]*<(?:box|row|col|grid|card|carousel|list|text|title|caption|badge|divider|icon)[\s/>]",
    re.MULTILINE,
)
_VALUE = r"""(?:"[^"]{0,500}"|'[^']{0,500}'|\{(?:[^{}]|\{[^{}]{0,500}\}){0,500}\})"""
_TAG = re.compile(
    rf"</?[A-Za-z][\w.-]{{0,30}}(?:\s{{1,40}}[\w-]{{1,30}}(?:={_VALUE})?){{0,20}}\s?/?>"
)
_LABEL = re.compile(r'\s(?:label|title|value|alt|href)="([^"]*)"')
_WRITING_BLOCK = re.compile(r"^:::(?:writing\{[^\n]*\})?[ \t]*(?:\n|\Z)", re.MULTILINE)


def without_citations(text: str) -> str:
    return _MARKER.sub("", _ENTITY.sub(r"\1", text))


def without_layout(answer: str) -> str:
    """Remove the tags that lay an answer out as cards. Those in code are what it speaks of."""
    parts = _CODE.split(answer)
    prose = "".join(parts[::2])
    if ":::writing" in prose:
        parts[::2] = [_WRITING_BLOCK.sub("", part) for part in parts[::2]]
    if _LAYOUT.search(prose):
        parts[::2] = map(_untagged, parts[::2])
        return "".join(parts).strip()
    return "".join(parts)


def _untagged(prose: str) -> str:
    gap = "\0"  # It stands for a tag, so that the indentation around one can be told apart.
    marked = _TAG.sub(lambda tag: gap + " ".join(_LABEL.findall(tag[0])) + gap, prose)
    lines = []
    depth = 0
    for line in marked.split("\n"):
        words = " ".join(line.replace(gap, " ").split())
        if gap in line:
            depth = len(line) - len(line.lstrip()) + 2
            lines += [words] if words else []
        else:  # Left indented as deep as its tag's children, it would be shown as code.
            lines.append(line[min(depth, len(line) - len(line.lstrip())) :])
    return "\n".join(lines)
