"""A program that was written against a release's models still reads and writes through them."""

from chat.models import Message


def test_a_replys_context_items_are_still_a_related_manager(owner):
    owner.save("I keep bees")
    chat = owner.chat()
    ids = [owner.say(text, chat)["id"] for text in ("Hello", "And on")]
    replies = Message.objects.filter(pk__in=ids).order_by("position")
    first, second = replies.prefetch_related("context_items__memory")
    for reply in first, second:
        assert [item.memory.content for item in reply.context_items.all()] == ["I keep bees"]
    added = second.context_items.create(space=second.space, layer="memories")
    assert added.reply == second
    assert (first.context_items.count(), second.context_items.count()) == (1, 2)
