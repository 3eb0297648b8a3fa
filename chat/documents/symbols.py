"""Fonts whose letters are other signs: in Symbol, an "m" is a "μ"."""

from docling.backend.utils.symbol_fonts import SYMBOL_FONT_TO_UNICODE

_DINGBATS = {
    "wingdings": dict(zip(b"oq\xa8x\xfd\xfe\xfb\xfc", "☐☐☐☒☒☑✗✓", strict=True)),
    "wingdings 2": dict(zip(b"\xa3RS", "☐☑☒", strict=True)),
}


def in_font(text: str, font: str | None) -> str:
    """Translate the letters of a font that shows them as other signs."""
    font = (font or "").lower()
    codes = [(ord(one) - 0xF000 * ("\uf000" <= one <= "\uf0ff"), one) for one in text]
    if font == "symbol":
        return "".join(SYMBOL_FONT_TO_UNICODE.get(code, one) for code, one in codes)
    if font.startswith(("wingdings", "webdings")):
        signs = {ord(" "): " ", **_DINGBATS.get(font, {})}
        return "".join(signs.get(code, "[symbol]") if code < 256 else one for code, one in codes)
    return text
