from django import forms

from accounts.models import SignupMode


class SignupModeForm(forms.Form):
    signup = forms.ChoiceField(label="Sign-up", choices=SignupMode.choices)


class InvitationForm(forms.Form):
    email = forms.EmailField(max_length=254)
