"""Has the scripted model learn events."""

import json
from datetime import timedelta

from django.utils import timezone

from chat.learning import runner
from chat.models import Job


def day(days_ago):
    return str(timezone.localdate() - timedelta(days_ago))


def tell(person, model, text, *events, days_ago=0, **options):
    """Each event is the fields in which it differs from a coffee that was told in these words."""
    chat = person.chat(text, days_ago=days_ago, **options)
    learn(model, *({"content": text, "quote": text, "day": day(days_ago)} | one for one in events))
    return chat


def learn(model, *events):
    usual = {"turn": 1, "unit": "$", "subject": "coffee", "category": "food"}
    model.will(json.dumps({"memories": [], "events": [usual | one for one in events]}))
    runner.finish_all([Job.Kind.LEARNING])


def listed(person, query=""):
    return person.api("GET", f"events/?{query}")["results"]


def amounts(person, query=""):
    return sorted(event["amount"] for event in listed(person, query))
