from dataclasses import replace
from datetime import date
from decimal import Decimal

from django.utils.translation import gettext_lazy as _
from pydantic import Field

from accounts.common.text import storable
from chat.context import counting, matches
from chat.context.builder import PromptBuilder
from chat.context.items import cost_of
from chat.context.searches import Found
from chat.events import totals
from chat.events.figures import Figure, is_money
from chat.events.questions import Asked, Wanted, words_of
from chat.events.totals import Days, Goal, Per
from chat.models import Category, LifeEvent
from chat.streams.database import call_db
from chat.tools.base import Tool
from memories.switches import Switches

NO_MATCH = "No event is of that subject. These are all the events of that time, to choose from."


class CountEvents(Tool):
    """Count and add up what the user did or spent. Use it for any total, average, first or latest
    time, days between events, or progress on a goal. Tell the user of each period that it reports
    on, and of any chats that it left out."""

    name = "count_events"
    label = _("Counted your events")

    subjects: list[str] = Field(
        default=[], max_length=20, description="Words, of which any may match"
    )
    category: Category | None = None
    first_day: date | None = None
    last_day: date | None = None
    goal: Decimal | None = Field(default=None, ge=0, lt=10**15)
    goal_per: Per = "total"
    goal_is_a_limit: bool = False

    @classmethod
    def is_offered(cls, builder: PromptBuilder, switches: Switches) -> bool:
        if not (builder.searches_by_tool and switches.reference_chat_history):
            return False
        events = LifeEvent.objects.filter(space=builder.context.space)
        return events.current(builder.context.audience).exists()

    async def run(self, builder: PromptBuilder) -> Found:
        return await call_db(self._count, builder)

    def _count(self, builder: PromptBuilder) -> Found:
        context = builder.context
        days = Days(self.first_day or date.min, self.last_day or date.max)
        topics = list(filter(None, map(words_of, self.subjects)))
        every = counting.events_of(context)
        events = [one for one in every if self.category in {None, one.category}]
        asked = Asked(Wanted.TOTAL, topics, days, False, False, False)
        if topics:
            events = asked.having_any_topic(events)
        # A model's word for a subject may not be the one that was kept.
        note = "" if events else NO_MATCH
        goal = None
        if self.goal is not None:
            goal = Goal(Figure(self.goal, ""), self.goal_per, self.goal_is_a_limit)
        if days == Days():
            days = totals.days_for(goal, events, context.now.date())
        room = min(context.budget.matches, builder.room_left) // 2
        items = counting.as_items(context, events or every, days, goal if events else None, room)
        query = storable(" ".join([*self.subjects, self.category or ""])).strip()
        if not context.asked:  # Otherwise it has been given these.
            asked = replace(
                asked, topics=topics or [[query]], of_money=any(is_money(e.unit) for e in events)
            )
            said = counting.unlearned(matches.for_a_total(context, asked, query or context.query))
            items += matches.as_items(context, said, 2 * room - cost_of(items))
        return Found(self.name, query, items, note)
