from django import forms

from memories.forms import IdsField, SpaceField, SpaceForm


class NewChatForm(forms.Form):
    project = forms.UUIDField(required=False)
    temporary = forms.BooleanField(required=False)
    model = forms.CharField(required=False, max_length=200)


class ChatListForm(forms.Form):
    project = forms.UUIDField(required=False)
    current = forms.UUIDField(required=False)
    q = forms.CharField(label="Search", required=False, max_length=500)
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)


class TranscriptForm(forms.Form):
    until = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)


class ClearingForm(SpaceForm):
    everything = forms.BooleanField(required=False)
    keep_chats = forms.BooleanField(required=False)


class ImportForm(SpaceForm):
    file = forms.FileField(required=False, allow_empty_file=True)


class ChatFilterForm(SpaceForm):
    q = forms.CharField(label="Search", required=False, max_length=500)


class ChatMoveForm(forms.Form):
    ids = IdsField(label="Chats")
    to = SpaceField(label="Move to")
