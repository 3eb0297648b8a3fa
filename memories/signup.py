"""The question that signing up in a browser adds. django-allauth mixes it into its own form."""

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from accounts.access import Actor
from accounts.models import User
from memories import switches
from memories.models import Learning

CHOICES = {
    Learning.AUTOMATIC: _("Save automatically, with Undo"),
    Learning.REVIEW: _("Suggest, and let me review"),
    Learning.OFF: _("Save only what I tell it to"),
}


class LearningChoiceForm(forms.Form):
    learning = forms.ChoiceField(
        label=_("Remembering what you tell it"),
        choices=CHOICES,
        initial=Learning.AUTOMATIC,
        required=False,
        widget=forms.RadioSelect,
    )

    def signup(self, request: HttpRequest, user: User) -> None:
        if learning := self.cleaned_data.get("learning"):
            switches.update_preferences(Actor(user), learning=learning)
