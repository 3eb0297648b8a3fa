from allauth.account import urls as allauth
from allauth.socialaccount import views as social
from allauth.socialaccount.providers.openid_connect import views as oidc
from django.urls import include, path

from accounts.views import account, consent, site, teams

# allauth changes an address only by mail, which not every site can send. See `addresses`.
_ALLAUTH = [route for route in allauth.urlpatterns if "email" not in route.name]

_OIDC = [
    path("<slug:provider_id>/login/", oidc.login, name="openid_connect_login"),
    path("<slug:provider_id>/login/callback/", oidc.callback, name="openid_connect_callback"),
    path("cancelled/", social.login_cancelled, name="socialaccount_login_cancelled"),
]
_OF_A_TEAM = [
    path("", teams.show, name="team"),
    path("log/", teams.log, name="team-log"),
    path("usage/", teams.token_use, name="team-usage"),
    path("delete/", teams.delete, name="team-delete"),
    path("members/<uuid:user_id>/", teams.set_role, name="team-role"),
    path("members/<uuid:user_id>/remove/", teams.remove, name="team-remove"),
    path("invitations/", teams.invite, name="team-invite"),
    path("invitations/<uuid:team_invitation_id>/withdraw/", teams.uninvite, name="team-uninvite"),
]

urlpatterns = [
    path("accounts/", include(_ALLAUTH)),
    path("accounts/oidc/", include(_OIDC)),
    path("join/<str:token>/", account.join, name="join"),
    path("settings/account/", account.account, name="account"),
    path("consent/<str:sealed>/", consent.consent, name="consent"),
    path("settings/account/name/", account.set_name, name="account-name"),
    path("settings/account/address/", account.change_address, name="account-address"),
    path(
        "settings/account/address/<str:token>/", account.confirm_address, name="account-new-address"
    ),
    path("settings/keys/", account.key_list, name="keys"),
    path("settings/keys/new/", account.create_key, name="key-create"),
    path("settings/keys/<uuid:key_id>/revoke/", account.revoke_key, name="key-revoke"),
    path("teams/", teams.index, name="teams"),
    path("teams/join/<str:token>/", teams.join, name="team-join"),
    path("teams/<uuid:team_id>/", include(_OF_A_TEAM)),
    path("settings/site/", site.site, name="site"),
    path("settings/site/signup/", site.set_signup_mode, name="site-signup"),
    path("settings/site/admins/<uuid:user_id>/", site.set_standing, name="site-admin"),
    path("settings/site/limits/", site.set_default_caps, name="site-caps"),
    path("settings/site/log/", site.log, name="site-log"),
    path("settings/site/people/<uuid:account_id>/", site.person, name="site-person"),
    path("settings/site/invitations/", site.invite, name="site-invite"),
    path(
        "settings/site/invitations/<uuid:invitation_id>/withdraw/",
        site.withdraw_invitation,
        name="site-uninvite",
    ),
]
