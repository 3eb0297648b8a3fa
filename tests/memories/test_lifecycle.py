"""Whatever is done to memories, in whatever order, these things stay true."""

from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    invariant,
    rule,
    run_state_machine_as_test,
)

from accounts.access import Conflict, NotFound
from chat import forgetting
from memories import lifecycle, saving
from memories.models import LIVE, Entry, Memory, Statistics, Status


def test_any_sequence_of_changes_keeps_versions_and_the_index_whole(owner):
    actor = owner.actor
    texts = st.sampled_from(["I keep bees", "i keep Bees.", "I sail"])
    spaces = st.sampled_from([None, owner.project("Heron")])

    class Memories(RuleBasedStateMachine):
        ids = Bundle("ids")

        def __init__(self):
            super().__init__()
            self.savepoint, self.forgotten = transaction.savepoint(), set()

        def teardown(self):
            transaction.savepoint_rollback(self.savepoint)

        @rule(target=ids, text=texts, space=spaces, status=st.sampled_from(LIVE))
        def save(self, text, space, status):
            return saving.save(actor, text, space, status=status)[0].pk

        @rule(target=ids, pk=ids, text=texts)
        def edit(self, pk, text):
            with suppress(Conflict, NotFound):
                return saving.edit(actor, pk, text).pk
            return pk

        @rule(pk=ids)
        def expire(self, pk):
            with suppress(Conflict, NotFound):
                saving.edit(actor, pk, expires_at=timezone.now() - timedelta(days=1))
            lifecycle.expire_overdue()

        @rule(pk=ids)
        def restore(self, pk):
            with suppress(NotFound):
                assert lifecycle.activate(actor, pk) in Memory.objects.current()

        @rule(pk=ids, space=spaces)
        def move(self, pk, space):
            with suppress(NotFound):
                lifecycle.move(actor, [pk], space)

        @rule(pk=ids)
        def forget(self, pk):
            with suppress(NotFound):
                self.forgotten |= {memory.pk for memory in forgetting.forget(actor, [pk]).versions}

        @invariant()
        def holds(self):
            rows = Memory.objects.in_bulk()
            active = {(m.pk, m.space_id) for m in rows.values() if m.status == Status.ACTIVE}
            assert set(Entry.objects.values_list("ref", "space")) == active
            assert sum(Statistics.objects.values_list("entries", flat=True)) == len(active)
            assert {pk for pk, memory in rows.items() if not memory.content} == self.forgotten
            for memory in rows.values():
                chain = [memory]
                while successor := rows.get(chain[-1].successor_id):
                    assert successor not in chain, "versions form a loop"
                    chain.append(successor)
                assert all(version.status not in LIVE for version in chain[:-1])
                assert len({(v.space_id, v.pk in self.forgotten) for v in chain}) == 1

    run_state_machine_as_test(Memories, settings=settings(max_examples=25, stateful_step_count=25))
