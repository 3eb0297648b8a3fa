"""The conventions that other tests rely on can themselves fail."""

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from chat import jobs
from chat.models import Conversation, Message
from chat.store import lookups, summaries
from memories import sql
from memories.access import lock_writes


def test_a_write_without_the_lock_is_noticed(owner, unlocked_writes):
    chat = Conversation.objects.get(pk=owner.chat("Hello"))
    with transaction.atomic():
        lock_writes(owner.actor)
        with transaction.atomic():
            jobs.note_messages(chat, [])
        jobs.note_messages(chat, [])
    assert unlocked_writes == []

    with transaction.atomic():
        jobs.note_messages(chat, [])
    lock_writes(owner.actor)  # Outside a transaction, it ends with its own statement.
    jobs.note_messages(chat, [])
    assert unlocked_writes == ["chat.jobs.note_messages"] * 2
    unlocked_writes.clear()


def test_hand_written_sql_is_counted_like_any_query(db):
    statement = "SELECT %(n)s::int + 1"
    with CaptureQueriesContext(connection) as queries:
        for n in range(10):  # A statement is prepared once it has been run a few times.
            assert sql.fetch(statement, {"n": n}) == [(n + 1,)]
    assert [query["sql"] for query in queries] == [statement] * 10


def test_rows_with_masked_text_cannot_be_saved(owner):
    said = "My password is hunter2-x9!"
    chat = owner.chat(said)
    summary = summaries.edit(owner.actor, chat, "About a password")
    (message,) = lookups.recallable([Message.objects.get().pk]).values()
    (found,) = lookups.summaries([summary.pk]).values()
    assert "hunter2" not in message.content
    for row in message, message.conversation, found, found.conversation:
        with pytest.raises(TypeError, match="cannot be saved"):
            row.save()
    assert Message.objects.get().content == said
