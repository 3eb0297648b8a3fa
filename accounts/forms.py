from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.models import MOST_CAPPED, Membership, SignupMode, Standing


class SignupModeForm(forms.Form):
    signup = forms.ChoiceField(label=_("Sign-up"), choices=SignupMode.choices)


class StandingForm(forms.Form):
    standing = forms.ChoiceField(choices=Standing.choices)


class ConsentForm(forms.Form):
    project = forms.UUIDField(required=False)
    read_only = forms.BooleanField(required=False)
    personal_space = forms.BooleanField(required=False)


class KeyForm(ConsentForm):
    days = forms.IntegerField(label=_("Expires"), required=False, min_value=1, max_value=3650)
    local_only_content = forms.BooleanField(required=False)


class InvitationForm(forms.Form):
    email = forms.EmailField(label=_("Email"), max_length=254)


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Membership.Role.choices)


class TeamInvitationForm(InvitationForm, RoleForm):
    pass


class CapsForm(forms.Form):
    token_cap = forms.IntegerField(
        label=_("Tokens in 30 days"), required=False, min_value=0, max_value=MOST_CAPPED
    )
    storage_cap = forms.IntegerField(
        label=_("Storage, in MB"), required=False, min_value=0, max_value=MOST_CAPPED
    )
