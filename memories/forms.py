from typing import Any
from uuid import UUID

from django import forms
from django.conf import settings
from django.utils.translation import gettext_lazy as _

from accounts.models import Sharing
from memories.llm.connection import PRESETS, SMALLEST_WINDOW
from memories.models import Kind, Learning, RecallStyle, Status
from memories.rules import paths
from memories.store import conflicts, timeline

PERSONAL = "personal"
PROVIDERS = {name: preset.label for name, preset in PRESETS.items() if name != "builtin"}


class SpaceField(forms.UUIDField):
    """A project's id, or the word "personal", which cleans to None."""

    def clean(self, value: Any) -> UUID | None:
        project_id: UUID | None = None if value == PERSONAL else super().clean(value)
        return project_id


class IdsField(forms.Field):
    widget = forms.MultipleHiddenInput
    default_error_messages = {"required": _("tick at least one first.")}

    def to_python(self, value: Any) -> list[UUID]:
        return [forms.UUIDField().clean(one) for one in value or []]


class LinesField(forms.CharField):
    def clean(self, value: Any) -> list[str]:
        lines: list[str] = super().clean(value).splitlines()
        return lines


class SpaceForm(forms.Form):
    space = SpaceField(required=False)


class FilterForm(SpaceForm):
    q = forms.CharField(label=_("Search"), required=False, max_length=500)
    as_of = forms.DateField(label=_("Date"), required=False, validators=[timeline.check_day])
    kind = forms.ChoiceField(choices=Kind.choices, required=False)
    status = forms.ChoiceField(choices=Status.choices, required=False)


class MemoryForm(SpaceForm):
    """The text is left to `saving`, which cleans it and names the limit."""

    until = forms.DateField(label=_("Last day"), required=False, validators=[timeline.check_day])
    kind = forms.ChoiceField(choices=Kind.choices, required=False)


class SelectionForm(forms.Form):
    ids = IdsField(label=_("Memories"))


class MoveForm(SelectionForm):
    to = SpaceField(label=_("Move to"))


class MergeForm(forms.Form):
    into = forms.UUIDField(label=_("Subject"))


class VerdictForm(forms.Form):
    keep = forms.ChoiceField(choices=[(verdict, verdict) for verdict in conflicts.VERDICTS])


class ParagraphsField(forms.CharField):
    def to_python(self, value: Any) -> str | None:
        text: str | None = super().to_python(value)
        return text and text.replace("\r\n", "\n")  # Browsers send line ends so.


class PreferencesForm(forms.Form):
    use_saved_memories = forms.BooleanField(required=False)
    reference_chat_history = forms.BooleanField(required=False)
    share_session = forms.BooleanField(required=False)
    recall_style = forms.ChoiceField(choices=RecallStyle.choices)
    learning = forms.ChoiceField(choices=Learning.choices)
    never_learn = LinesField(label=_("Subjects"), required=False)
    instructions = ParagraphsField(required=False)
    time_zone = forms.CharField(required=False)
    language = forms.ChoiceField(choices=settings.LANGUAGES, required=False)


class NewProjectForm(forms.Form):
    team = forms.UUIDField(required=False)
    kickoff = forms.CharField(required=False)


class RuleForm(forms.Form):
    """The text is left to `rules.edits`, which cleans it and names the limit."""

    binding = forms.BooleanField(required=False)
    globs = forms.CharField(label=_("Paths"), required=False)
    reason = forms.CharField(required=False)

    def clean_globs(self) -> list[str]:
        return paths.split(self.cleaned_data["globs"])


class RuleFilesForm(forms.Form):
    folder = forms.CharField(label=_("Folder"), required=False, max_length=150)
    paths = LinesField(required=False)  # Django keeps no more of an upload's path than its name.


class SharingForm(forms.Form):
    sharing = forms.ChoiceField(choices=Sharing.choices)


class OfferForm(forms.Form):
    project = forms.UUIDField()


class OverridesForm(forms.Form):
    name = forms.CharField(label=_("Name"))
    use_saved_memories = forms.NullBooleanField()
    reference_chat_history = forms.NullBooleanField()
    use_personal_memories = forms.BooleanField(required=False)
    local_only = forms.BooleanField(required=False)
    instructions = ParagraphsField(required=False, empty_value=None)


class ServerForm(forms.Form):
    provider = forms.ChoiceField(choices=PROVIDERS)
    base_url = forms.CharField(label=_("Base URL"), required=False, max_length=500)
    api_key = forms.CharField(label=_("API key"), required=False, max_length=2000)
    model = forms.CharField(required=False, max_length=200)


class ConnectionForm(ServerForm):
    name = forms.CharField(required=False, max_length=100)
    model = forms.CharField(label=_("Model"), max_length=200)
    reply_limit = forms.IntegerField(
        label=_("Reply limit"), required=False, min_value=16, max_value=10_000_000
    )
    timeout = forms.IntegerField(label=_("Timeout"), required=False, min_value=1, max_value=3600)
    window = forms.IntegerField(
        label=_("Context window"), required=False, min_value=SMALLEST_WINDOW, max_value=10_000_000
    )
    tools = forms.BooleanField(required=False)
    vision = forms.NullBooleanField()
    local = forms.BooleanField(required=False)
    is_default = forms.BooleanField(required=False)


class ModelChoicesForm(forms.Form):
    builtin_model = forms.CharField(required=False, max_length=200)
    background_model = forms.CharField(required=False, max_length=200)
