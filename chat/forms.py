from django import forms


class NewChatForm(forms.Form):
    project = forms.UUIDField(required=False)
    temporary = forms.BooleanField(required=False)


class ChatListForm(forms.Form):
    project = forms.UUIDField(required=False)
    current = forms.UUIDField(required=False)
    q = forms.CharField(label="Search", required=False, max_length=500)
    page = forms.IntegerField(required=False, min_value=1, max_value=1_000_000)


class TranscriptForm(forms.Form):
    until = forms.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
