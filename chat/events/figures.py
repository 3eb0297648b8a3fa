"""Reads and writes amounts, such as $3.66 and 6,200 steps."""

import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import cn2an

from chat.models import UNIT_LIMIT
from memories.language import words
from memories.search.terms import terms

_SPELLINGS = {
    "$": "usd dollar dollars buck bucks us$ 美元 美金",
    "£": "gbp quid 英镑",
    "€": "eur euro euros 欧元",
    "¥": "cny rmb yuan ￥ 元 块 块钱 人民币",
    "₹": "inr rupee rupees",
    "km": "kilometre kilometres kilometer kilometers kms 公里 千米",
    "kg": "kilo kilos kilogram kilograms 公斤 千克",
    "minutes": "min mins minute 分钟",
    "hours": "h hr hrs hour 小时 个小时",
    "miles": "mi mile 英里",
    "steps": "step 步",
}
_UNITS = {word: unit for unit, spelled in _SPELLINGS.items() for word in [unit, *spelled.split()]}
_SIGNS = "$£€¥₹"
_CODES = frozenset(
    "aud brl cad chf dkk hkd jpy krw mxn nok nzd pln sek sgd twd zar 日元 港币".split()  # noqa: SIM905
)
_CHINESE_UNITS = sorted(
    (one for one in [*_UNITS, *_CODES] if one.isalpha() and not one.isascii()), key=len
)
_FIGURE = re.compile(
    rf"(?P<sign>\b(?:US|A|C|NZ|HK|S|R)\$|[{_SIGNS}] ?)?"
    rf"(?<![\dA-Za-z.:/])(?P<number>\d{{1,15}}(?:\.\d{{1,4}})?"
    rf"|(?<![\d,])\d{{1,15}},\d\d(?!\d))(?![:/,]?\d|st\b|nd\b|rd\b|th\b)"
    rf"[ -]?(?P<unit>[{_SIGNS}%]|{'|'.join(reversed(_CHINESE_UNITS))}|[一-鿿]|[A-Za-z]+)?"
)
_IN_CHINESE = re.compile(
    r"[\d.]{0,15}[一二两三四五六七八九十百千万][\d零一二两三四五六七八九十百千万]{0,12}?"
    rf"(?={'|'.join(_CHINESE_UNITS)})"
)


@dataclass(frozen=True)
class Figure:
    amount: Decimal
    unit: str

    def __str__(self) -> str:
        if self.unit and self.unit[-1] in _SIGNS:
            number = f"{abs(self.amount):,.2f}".removesuffix(".00")
            return f"{'-' * (self.amount < 0)}{self.unit}{number}"
        return f"{f'{self.amount:,.2f}'.rstrip('0').rstrip('.')} {self.unit}".strip()


def figures_in(text: str) -> list[Figure]:
    figures = []
    for found in _FIGURE.finditer(words.read(_IN_CHINESE.sub(_in_figures, text)).plain):
        unit = found["sign"] or found["unit"] or ""
        is_no_unit = unit.isalpha() and not terms(unit)  # as in "I spent 12 on lunch"
        amount = Decimal(found["number"].replace(",", "."))
        if unit.strip() == "€" and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", found["number"]):
            amount *= 1000  # The stop parts its thousands.
        figures.append(Figure(amount, "" if is_no_unit else unit_of(unit)))
    return figures


def _in_figures(number: re.Match[str]) -> str:
    with suppress(ValueError):
        return f"{Decimal(str(cn2an.cn2an(number[0], 'smart'))).normalize():f}"
    return number[0]


def unit_of(written: str) -> str:
    """Give a unit its usual spelling. Nothing is converted, so miles are never added to km."""
    written = written.strip().casefold()
    return _UNITS.get(written, written.upper() if is_money(written) else written)[:UNIT_LIMIT]


def measure_of(unit: str) -> str:
    """Return what a unit's singular and plural share."""
    return " ".join(terms(unit)) or unit


def is_money(unit: str) -> bool:
    return bool(unit) and (unit[-1] in _SIGNS or unit.casefold() in _CODES)
