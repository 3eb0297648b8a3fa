"""Enough geography to tell a move from a second name for the same home."""

import zoneinfo
from functools import cache

from memories.statements.cues import pattern

# People name their district in these, so an unknown place may lie inside one.
_METROPOLISES = """london, new york, nyc, los angeles, la, chicago, san francisco, toronto, paris,
berlin, tokyo, seoul, sydney, melbourne, mumbai, delhi, istanbul, hong kong, singapore, boston,
seattle, 北京, 上海, 广州, 深圳, 天津, 重庆, 成都, 杭州, 武汉, 南京, 香港, 台北"""
# Besides those that name a time zone.
_CITIES = """leeds, manchester, bristol, glasgow, edinburgh, cardiff, birmingham, liverpool, oxford,
cambridge, porto, barcelona, valencia, seville, milan, turin, naples, lyon, marseille, munich,
hamburg, cologne, frankfurt, leipzig, geneva, rotterdam, utrecht, krakow, austin, dallas, houston,
atlanta, miami, portland, san diego, philadelphia, nashville, montreal, ottawa, calgary, osaka,
kyoto, busan, bangalore, pune, chennai, beijing, shenzhen, chengdu, wellington, cape town,
苏州, 西安, 长沙, 郑州, 青岛, 济南, 厦门, 福州, 合肥, 昆明, 贵阳, 南昌, 南宁, 大连, 沈阳, 长春,
哈尔滨, 太原, 兰州, 宁波, 无锡, 佛山, 东莞, 珠海, 海口, 三亚, 大理, 石家庄, 东京, 纽约, 伦敦"""
_REGION = pattern(
    r"\b(?:\w+(?:land|stan|nia|lia|dia|sia|tria|way|mark|shire)|us|usa|uk|france|spain|portugal",
    r"|italy|germany|china|japan|canada|brazil|mexico|sweden|greece|turkey|korea|belgium|europe",
    r"|africa|america|wales|netherlands|egypt|peru|chile|kenya|israel|vietnam|argentina|ukraine",
    r"|texas|florida|colorado|washington|oregon|ohio|illinois|michigan|arizona|nevada|ontario)\b",
    r"|[国省区楼层郊乡家边室]|日本|宿舍|公寓|附近|[湖河][南北]|[山广][东西]|四川|浙江|江苏|福建",
    r"|云南",
)


@cache
def _known(*, metropolises: bool) -> frozenset[str]:
    zones = (
        name.rpartition("/")[2].replace("_", " ")
        for name in zoneinfo.available_timezones()
        if "/" in name
    )
    if metropolises:
        names = _METROPOLISES
    else:
        names = ",".join([_METROPOLISES, _CITIES, *zones])
    return frozenset(" ".join(name.casefold().split()) for name in names.split(","))


def is_city(name: str) -> bool:
    return name.casefold() in _known(metropolises=False)


def is_place(name: str) -> bool:
    return is_city(name) or bool(_REGION.search(name))


def may_overlap(first: str, second: str) -> bool:
    if is_city(first) and is_city(second):
        return False
    regions = [not is_city(name) and bool(_REGION.search(name)) for name in (first, second)]
    is_large = any(name.casefold() in _known(metropolises=True) for name in (first, second))
    return regions[0] != regions[1] or is_large
