"""Reads Qwen's export, which is Open WebUI's with each answer in parts."""

from chat.transfer.formats import open_webui
from chat.transfer.formats.records import Item
from chat.transfer.formats.values import mapping

NAME = "Qwen"

read = open_webui.read


def recognises(item: Item) -> bool:
    history = mapping(mapping(item.get("chat")).get("history"))
    return any("content_list" in mapping(one) for one in mapping(history.get("messages")).values())
