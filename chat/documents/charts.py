"""Writes an Office chart as its titles and a table of the figures that it keeps."""

from contextlib import suppress
from typing import Any

from lxml import etree

from chat.documents import number_formats
from chat.documents.common import rows

_FIGURES = {"val": "", "yVal": "", "bubbleSize": " (size)"}


def text_of(xml: bytes) -> str:
    chart = etree.fromstring(xml, etree.XMLParser(resolve_entities=False))
    titles = filter(None, map(_words, chart.iterfind(".//{*}title")))
    tables: dict[tuple[str, ...], list[list[str]]] = {}  # Series with the same labels share one.
    for series in chart.iterfind(".//{*}ser"):
        for tag, suffix in _FIGURES.items():
            if figures := _points(series.find(f"{{*}}{tag}")):
                labels = _labels(series, sorted(figures))
                column = [figures.get(place, "") for place in labels]
                name = _words(series.find("{*}tx")) + suffix
                tables.setdefault(("", *labels.values()), []).append([name, *column])
    lines = (rows(zip(labels, *columns, strict=True)) for labels, columns in tables.items())
    return "\n".join([" ".join(["[Chart]", "; ".join(titles)]).strip(), *lines])


def _words(element: Any) -> str:
    return "" if element is None else "".join(element.itertext("{*}t", "{*}v", with_tail=False))


def _points(element: Any) -> dict[int, str]:
    if element is None:
        return {}
    code = element.findtext(".//{*}formatCode")
    points = {int(one.get("idx")): _words(one) for one in element.iterfind(".//{*}pt")}
    for place, text in points.items() if code else []:
        with suppress(ValueError):
            points[place] = number_formats.shown(float(text), code)
    return points


def _labels(series: Any, places: list[int]) -> dict[int, str]:
    """Name each point. An outer level, such as a year, is stored only where it begins."""
    levels = series.findall("{*}cat//{*}lvl") or [series.find("{*}cat"), series.find("{*}xVal")]
    inner, *outer = [points for points in map(_points, levels) if points] or [{}]
    return {
        place: " ".join(
            [*(_begun(level, place) for level in reversed(outer)), inner.get(place, "")]
        )
        for place in sorted({*places, *inner})
    }


def _begun(level: dict[int, str], place: int) -> str:
    return level.get(max((start for start in level if start <= place), default=-1), "")
