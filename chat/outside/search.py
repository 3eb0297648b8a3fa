"""Asks a search provider. Its address is the admin's choice, so it may be a private one."""

import html
import re
from dataclasses import dataclass, field
from typing import Any

import httpx2
import nh3

from accounts.common.phrases import Phrase
from accounts.common.text import storable
from chat.models import ToolResult
from chat.outside import clients
from chat.outside.failures import OutsideError, reaching
from memories.llm import addresses

LABELS = {"searxng": "SearXNG", "brave": "Brave Search", "tavily": "Tavily"}
ADDRESSES = {"brave": "https://api.search.brave.com", "tavily": "https://api.tavily.com"}

SECONDS = 20
RESULTS = 6
LONGEST_QUERY = 400  # characters, for Brave and for Tavily
MOST_WORDS = 50  # for Brave
LONGEST_SNIPPET = 800
LONGEST_TITLE = 200
LONGEST_ADDRESS = 2000


@dataclass(frozen=True)
class Provider:
    name: str
    base_url: str
    key: str = field(default="", repr=False)

    @property
    def label(self) -> str:
        return LABELS[self.name]

    @property
    def own_address(self) -> str:
        return "" if self.base_url == ADDRESSES.get(self.name) else self.base_url


def as_sent(query: str) -> str:
    # To SearXNG, "!" and "!!" before a word choose an engine, or redirect to another site.
    words = re.sub(r"(?<!\S)!+", "", query).split()
    return " ".join(words[:MOST_WORDS])[:LONGEST_QUERY]


async def search(provider: Provider, query: str) -> list[ToolResult]:
    async with (
        reaching(provider.label, SECONDS),
        clients.new(provider.base_url, SECONDS) as client,
    ):
        response = await client.send(_request(client, provider, query))
        _check(provider, response)
        answer = response.json()
        hits = (
            answer.get("web", {}).get("results", [])
            if provider.name == "brave"
            else answer["results"]
        )
        usable = [hit for hit in hits if _is_a_page(hit.get("url") or "")]
        if not usable and answer.get("unresponsive_engines"):
            raise OutsideError(
                Phrase("outside.engines", "SearXNG found nothing, and its engines did not answer.")
            )
        return [_result(hit) for hit in usable[:RESULTS]]


def _request(client: httpx2.AsyncClient, provider: Provider, query: str) -> httpx2.Request:
    base = provider.base_url.removesuffix("/search")
    if provider.name == "brave":
        return client.build_request(
            "GET",
            base.removesuffix("/web").removesuffix("/res/v1") + "/res/v1/web/search",
            params={"q": query, "count": RESULTS},
            headers={"Accept": "application/json", "X-Subscription-Token": provider.key},
        )
    headers = {"Authorization": f"Bearer {provider.key}"} if provider.key else {}
    if provider.name == "tavily":
        body = {"query": query, "max_results": RESULTS}
        return client.build_request("POST", f"{base}/search", json=body, headers=headers)
    parameters = {"q": query, "format": "json"}
    return client.build_request("GET", f"{base}/search", params=parameters, headers=headers)


def _check(provider: Provider, response: httpx2.Response) -> None:
    if provider.name == "searxng" and response.status_code == 403:
        raise OutsideError(
            Phrase(
                "outside.no_json",
                "SearXNG refused the search. Its settings must list json under search.formats.",
            )
        )
    is_a_bad_token = response.status_code == 422 and "SUBSCRIPTION_TOKEN_INVALID" in response.text
    if response.status_code == 401 or is_a_bad_token:
        raise refused_key(provider.label)
    response.raise_for_status()


def refused_key(name: str) -> OutsideError:
    return OutsideError(Phrase("outside.key", "%(name)s did not accept the site's key.", name=name))


def _is_a_page(address: str) -> bool:
    return len(address) <= LONGEST_ADDRESS and addresses.is_address(address)


def _result(hit: dict[str, Any]) -> ToolResult:
    # Brave marks the query's words up in HTML.
    snippet = hit.get("content") or html.unescape(nh3.clean(hit.get("description") or "", set()))
    return ToolResult(
        url=storable(hit["url"]),
        title=storable(hit.get("title") or "")[:LONGEST_TITLE],
        content=storable(snippet)[:LONGEST_SNIPPET],
    )
