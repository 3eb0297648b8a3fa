from typing import Any, get_args

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.pages import cleaned
from chat.models import EVENT_LIMIT, UNIT_LIMIT, Category, Reminder
from chat.outside.approvals import Decision
from chat.outside.search import LABELS
from chat.privacy.finding import findings
from memories.forms import IdsField, SpaceField, SpaceForm
from memories.models import SUBJECT_LIMIT
from memories.store import timeline


class NewChatForm(forms.Form):
    project = forms.UUIDField(required=False)
    temporary = forms.BooleanField(required=False)
    model = forms.CharField(required=False, max_length=200)


class ChatListForm(forms.Form):
    project = forms.UUIDField(required=False)
    current = forms.UUIDField(required=False)
    q = forms.CharField(label=_("Search"), required=False, max_length=500)
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)


class TranscriptForm(forms.Form):
    until = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)


class ClearingForm(SpaceForm):
    everything = forms.BooleanField(required=False)
    keep_chats = forms.BooleanField(required=False)


class ImportForm(SpaceForm):
    file = forms.FileField(required=False, allow_empty_file=True)


class ChatFilterForm(SpaceForm):
    q = forms.CharField(label=_("Search"), required=False, max_length=500)


class ArchiveFilterForm(ChatFilterForm):
    archived = forms.BooleanField(required=False)
    shared = forms.BooleanField(required=False)


class DestinationForm(forms.Form):
    to = SpaceField(label=_("Move to"))


class ChatMoveForm(DestinationForm):
    ids = IdsField(label=_("Chats"))


class TurnForm(forms.Form):
    file_ids = IdsField(label=_("Files"), required=False)
    expected = forms.UUIDField(required=False)
    without_memory = forms.BooleanField(required=False)
    with_memory = forms.BooleanField(required=False)


class VersionForm(forms.Form):
    version = forms.UUIDField()


class UploadForm(forms.Form):
    file = forms.FileField(label=_("File"), allow_empty_file=True)
    project = forms.UUIDField(required=False)


class FindingsField(forms.Field):
    """Ids of findings. One value may hold many, since a form can have only 1,000 fields."""

    widget = forms.MultipleHiddenInput

    def to_python(self, value: Any) -> list[str]:
        one_id = forms.RegexField(findings.ID_PATTERN)
        return [one_id.clean(one) for several in value or [] for one in several.split()]


class ForgettingForm(forms.Form):
    ids = IdsField(label=_("Memories"), required=False)
    said = forms.CharField(required=False)
    space = SpaceField(required=False)
    shown = FindingsField(required=False)
    ticked = FindingsField(required=False)

    def clean(self) -> None:
        if not (self.errors or self.cleaned_data["ids"] or self.cleaned_data["said"]):
            self.add_error("ids", _("tick at least one first."))


class EventFilterForm(SpaceForm):
    q = forms.CharField(label=_("Search"), required=False, max_length=500)
    subject = forms.CharField(required=False, max_length=SUBJECT_LIMIT)


class EventForm(forms.Form):
    content = forms.CharField(label=_("What happened"), max_length=EVENT_LIMIT)
    day = forms.DateField(label=_("Day"), validators=[timeline.check_day])
    amount = forms.DecimalField(label=_("Amount"), required=False, max_digits=19, decimal_places=4)
    unit = forms.CharField(label=_("Unit"), required=False, max_length=UNIT_LIMIT)
    subject = forms.CharField(label=_("Subject"), max_length=SUBJECT_LIMIT)
    category = forms.ChoiceField(label=_("Category"), choices=Category.choices)


class ChatToolsForm(forms.Form):
    """A control counts only if it was on the page, which its `offers_` field tells."""

    offers_search = forms.BooleanField(required=False)
    searches_web = forms.BooleanField(required=False)
    offers_servers = forms.BooleanField(required=False)
    tool_servers = IdsField(label=_("Tools"), required=False)

    def choices(self) -> dict[str, Any]:
        values = cleaned(self)
        offered = {"searches_web": "offers_search", "tool_servers": "offers_servers"}
        return {name: values[name] for name, flag in offered.items() if values[flag]}


class SpaceToolsForm(SpaceForm):
    tool_servers = IdsField(label=_("Tools"), required=False)


class ProviderForm(forms.Form):
    name = forms.ChoiceField(label=_("Provider"), choices=LABELS.items(), required=False)
    base_url = forms.CharField(label=_("Address"), required=False, max_length=2000)
    key = forms.CharField(label=_("Key"), required=False, max_length=4000)


class ServerForm(forms.Form):
    name = forms.CharField(label=_("Name"))
    url = forms.CharField(label=_("Address"), max_length=2000)
    key = forms.CharField(label=_("Key"), required=False, max_length=4000)


class DecisionForm(forms.Form):
    decision = forms.ChoiceField(choices=[(one, one) for one in get_args(Decision)])


class ReminderForm(forms.Form):
    content = forms.CharField(label=_("Reminder"))
    due_at = forms.DateTimeField(label=_("When"), validators=[timeline.check_day])
    repeat = forms.CharField(label=_("Repeat"), required=False)


class NewReminderForm(SpaceForm):
    kind = forms.ChoiceField(choices=Reminder.Kind.choices, required=False)
    task = forms.UUIDField(required=False)


class SnoozeForm(forms.Form):
    minutes = forms.IntegerField(required=False, min_value=1, max_value=24 * 60)


class TickForm(forms.Form):
    due_at = forms.DateTimeField(required=False)


class SubscriptionForm(forms.Form):
    endpoint = forms.CharField(max_length=2000)
    p256dh = forms.CharField(required=False, max_length=200)
    auth = forms.CharField(required=False, max_length=200)
