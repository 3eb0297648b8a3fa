from django import forms

from accounts.models import Membership, SignupMode


class SignupModeForm(forms.Form):
    signup = forms.ChoiceField(label="Sign-up", choices=SignupMode.choices)


class InvitationForm(forms.Form):
    email = forms.EmailField(max_length=254)


class RoleForm(forms.Form):
    role = forms.ChoiceField(choices=Membership.Role.choices)


class TeamInvitationForm(InvitationForm, RoleForm):
    pass
