"""The Reminders page, and what is due on every page."""

from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from accounts.access import Actor, visible_projects
from accounts.pages import Request, actor_of, announce, cleaned
from chat.forms import NewReminderForm, ReminderForm, SnoozeForm, SubscriptionForm, TickForm
from chat.models import Reminder
from chat.reminders import push, recurrence, store
from chat.reminders.times import MORNING
from memories.access import get_memory, get_space
from memories.switches import preferences_of, update_preferences

DUE_SHOWN = 3
DONE_SHOWN = 20

State = Reminder.State


def due_of(actor: Actor) -> dict[str, Any]:
    has_stopped = Q(state=State.PAUSED, failures__gt=0)
    rows = list(store.standing(actor).filter(Q(state=State.DUE) | has_stopped)[: DUE_SHOWN + 1])
    return {"due": rows[:DUE_SHOWN], "has_more": len(rows) > DUE_SHOWN}


@require_safe
def due(request: Request) -> HttpResponse:
    return render(request, "chat/_due.html", due_of(actor_of(request)))


@require_safe
def index(request: Request) -> HttpResponse:
    actor = actor_of(request)
    rows = store.standing(actor)
    hidden = store.own(actor).filter(is_hidden=True)
    groups = {
        _("Due"): rows.filter(state=State.DUE),
        _("Coming"): rows.filter(state=State.WAITING),
        _("Paused"): rows.filter(state=State.PAUSED),
        _("Hidden by forgetting"): hidden,
        _("Done"): rows.filter(state=State.DONE).reverse()[:DONE_SHOWN],
    }
    context = {
        "groups": [(name, list(group), group is hidden) for name, group in groups.items() if group],
        "has_mail": settings.HAS_MAIL_SERVER,
        "preferences": preferences_of(actor),
        "push_key": push.public_key(),
    }
    return render(request, "chat/reminders.html", context)


def _tomorrow() -> datetime:
    day = timezone.localdate() + timedelta(days=1)
    return timezone.make_aware(datetime.combine(day, MORNING))


def _dialog(request: Request, reminder: Reminder, **more: Any) -> HttpResponse:
    rules = dict.fromkeys(filter(None, [*recurrence.COMMON, reminder.repeat]))
    context = {"reminder": reminder, "rules": list(rules), **more}
    return render(request, "chat/_edit_reminder.html", context)


@require_http_methods(["GET", "POST"])
def add(request: Request) -> HttpResponse:
    actor = actor_of(request)
    options = cleaned(NewReminderForm(request.POST or request.GET))
    if request.method == "POST":
        values = cleaned(ReminderForm(request.POST))
        store.require_ahead(values["due_at"])
        kind = options["kind"] or Reminder.Kind.REMINDER
        store.add(actor, project_id=options["space"], kind=kind, task_id=options["task"], **values)
        return announce(request, _("The reminder is set."), otherwise="reminders")
    draft = Reminder(due_at=_tomorrow(), space=get_space(actor, options["space"]))
    if options["task"]:
        draft.task = task = get_memory(actor, options["task"])
        draft.content = task.content
        day = timezone.localdate(task.valid_from or task.said_at)
        on_its_day = timezone.make_aware(datetime.combine(day, MORNING))
        draft.due_at = on_its_day if on_its_day > timezone.now() else draft.due_at
    return _dialog(
        request, draft, is_new=True, projects=visible_projects(actor), kinds=Reminder.Kind
    )


@require_http_methods(["GET", "POST"])
def edit(request: Request, reminder_id: UUID) -> HttpResponse:
    actor = actor_of(request)
    reminder = store.get_reminder(actor, reminder_id)
    if request.method == "GET":
        return _dialog(request, reminder)
    store.change(actor, reminder_id, **cleaned(ReminderForm(request.POST)))
    return announce(request, _("Saved."), otherwise="reminders")


@require_POST
def tick_off(request: Request, reminder_id: UUID) -> HttpResponse:
    store.tick_off(actor_of(request), reminder_id, cleaned(TickForm(request.POST))["due_at"])
    return announce(request, _("Done."), otherwise="reminders")


@require_POST
def snooze(request: Request, reminder_id: UUID) -> HttpResponse:
    minutes = cleaned(SnoozeForm(request.POST))["minutes"]
    until = timezone.now() + timedelta(minutes=minutes) if minutes else _tomorrow()
    store.snooze(actor_of(request), reminder_id, until)
    return announce(request, _("Snoozed."), otherwise="reminders")


@require_POST
def pause(request: Request, reminder_id: UUID) -> HttpResponse:
    store.set_paused(actor_of(request), reminder_id, "resume" not in request.POST)
    return announce(request, _("Saved."), otherwise="reminders")


@require_POST
def delete(request: Request, reminder_id: UUID) -> HttpResponse:
    store.delete(actor_of(request), reminder_id)
    return announce(request, _("Deleted."), otherwise="reminders")


@require_POST
def switch_mail(request: Request) -> HttpResponse:
    update_preferences(actor_of(request), mail_reminders="mail_reminders" in request.POST)
    return announce(request, _("Saved."), otherwise="reminders")


@require_POST
def subscribe(request: Request) -> HttpResponse:
    """Have a browser notified. With no keys, no longer."""
    values = cleaned(SubscriptionForm(request.POST))
    if values["auth"]:
        push.subscribe(actor_of(request), values["endpoint"], values["p256dh"], values["auth"])
    else:
        push.unsubscribe(actor_of(request), values["endpoint"])
    return HttpResponse(status=204)
