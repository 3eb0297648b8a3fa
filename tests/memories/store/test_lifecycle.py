"""Whatever is done to memories, in whatever order, these things stay true."""

from contextlib import suppress
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    invariant,
    rule,
    run_state_machine_as_test,
)

from accounts.access import ConflictError, NotFound
from chat.privacy.erasing import forgetting
from memories.access import lock_writes
from memories.models import LIVE, Entry, Memory, Statistics, Status
from memories.reading import recall
from memories.store import actions, conflicts, lifecycle, review, saving
from tests.people import suggest

HOMES = ["I live in Lisbon", "i live in Lisbon.", "I live in Berlin", "I moved to Oslo"]
STATEMENTS = [*HOMES, "I swim on Mondays", "I swim on Fridays"]


@pytest.mark.slow
def test_any_sequence_of_changes_keeps_versions_and_the_index_whole(owner):
    actor = owner.actor
    texts = st.sampled_from(STATEMENTS)
    spaces = st.sampled_from([None, owner.project("Heron")])

    class Memories(RuleBasedStateMachine):
        ids = Bundle("ids")

        def __init__(self):
            super().__init__()
            self.savepoint = transaction.savepoint()
            self.forgotten = set()

        def teardown(self):
            transaction.savepoint_rollback(self.savepoint)

        @rule(target=ids, text=texts, space=spaces, status=st.sampled_from(LIVE))
        def save(self, text, space, status):
            if status == Status.PROPOSED:
                return suggest(actor, text, space).pk
            return saving.save(actor, text, space)[0].pk

        @rule(target=ids, pk=ids, text=texts)
        def edit(self, pk, text):
            with suppress(ConflictError, NotFound):
                return saving.edit(actor, pk, text).pk
            return pk

        @rule(pk=ids)
        def expire(self, pk):
            with suppress(ConflictError, NotFound):
                saving.edit(actor, pk, expires_at=timezone.now() - timedelta(days=1))
            lifecycle.expire_overdue()

        @rule(target=ids, text=st.sampled_from(HOMES[2:]), space=spaces)
        def supersede(self, text, space):
            memory, _ = saving.save(actor, text, space)
            with transaction.atomic():
                lock_writes(actor)
                for conflict in conflicts.unsettled(actor).filter(newer=memory):
                    conflicts.replace(conflict.older, memory)
            return memory.pk

        @rule(pk=ids, alongside=st.booleans())
        def restore(self, pk, alongside):
            with suppress(NotFound):
                was_a_suggestion = Memory.objects.get(pk=pk).status == Status.PROPOSED
                memory = actions.restore(actor, pk, alongside=alongside)
                assert was_a_suggestion or memory in Memory.objects.current()

        @rule(keep=st.sampled_from(conflicts.VERDICTS))
        def settle(self, keep):
            if conflict := conflicts.unsettled(actor).order_by("created_at").first():
                conflicts.settle(actor, [conflict.pk], keep)

        @rule(pk=ids)
        def discard(self, pk):
            with suppress(ConflictError, NotFound):
                review.discard(actor, [pk])
                self.forgotten.add(pk)

        @rule(pk=ids, space=spaces)
        def move(self, pk, space):
            with suppress(NotFound):
                actions.move(actor, [pk], space)

        @rule(pk=ids)
        def forget(self, pk):
            with suppress(NotFound):
                self.forgotten |= {m.pk for m in forgetting.preview(actor, [pk]).versions}
                forgetting.forget(actor, [pk])

        @invariant()
        def holds(self):
            rows = Memory.objects.in_bulk()
            active = {(m.pk, m.space_id) for m in rows.values() if m.status == Status.ACTIVE}
            assert set(Entry.objects.values_list("ref", "space")) == active
            assert sum(Statistics.objects.values_list("entries", flat=True)) == len(active)
            assert {pk for pk, memory in rows.items() if not memory.content} == self.forgotten
            today = recall.browse(actor, everywhere=True, as_of=timezone.localdate())
            assert set(today) == set(Memory.objects.current())
            for memory in rows.values():
                chain = [memory]
                while successor := rows.get(chain[-1].successor_id):
                    assert successor not in chain, "versions form a loop"
                    chain.append(successor)
                assert all(version.status not in LIVE for version in chain[:-1])
                assert len({(v.space_id, v.pk in self.forgotten) for v in chain}) == 1

    run_state_machine_as_test(
        Memories,
        settings=settings(max_examples=30, stateful_step_count=25, phases=[Phase.generate]),
    )
