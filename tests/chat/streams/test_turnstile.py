import asyncio

from asgiref.sync import async_to_sync

from chat.streams import turnstile


async def order_of_two_turns_and_a_page(page_ends):
    gate = turnstile.Turnstile(at_once=1, longest=60)
    order = []

    async def turn(name):
        async with gate.enter():
            order.append(name)
            await asyncio.sleep(0)

    with turnstile.right_of_way():
        turns = asyncio.gather(turn("first"), turn("queued"))
        await (asyncio.sleep(0.02) if page_ends else turns)
        order.append("page")
    await turns
    return order


def test_a_turn_that_has_queued_gives_way_to_a_page(monkeypatch):
    monkeypatch.setattr(turnstile, "GIVING_WAY", 5)
    assert async_to_sync(order_of_two_turns_and_a_page)(True) == ["first", "page", "queued"]


def test_a_page_that_never_ends_holds_up_no_turn_for_good():
    assert async_to_sync(order_of_two_turns_and_a_page)(False) == ["first", "queued", "page"]
