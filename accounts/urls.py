from allauth.account import urls as allauth
from django.urls import include, path

from accounts import views

# Changing an address needs it verified, which a site with no mail server cannot do.
_ALLAUTH = [route for route in allauth.urlpatterns if "email" not in route.name]

urlpatterns = [
    path("accounts/", include(_ALLAUTH)),
    path("join/<str:token>/", views.join, name="join"),
    path("settings/account/", views.account, name="account"),
    path("settings/account/delete/", views.delete_account, name="account-delete"),
    path("settings/keys/", views.key_list, name="keys"),
    path("settings/keys/new/", views.create_key, name="key-create"),
    path("settings/keys/<uuid:key_id>/revoke/", views.revoke_key, name="key-revoke"),
    path("settings/site/", views.site, name="site"),
    path("settings/site/signup/", views.set_signup_mode, name="site-signup"),
    path("settings/site/admins/<uuid:user_id>/", views.make_admin, name="site-admin"),
    path("settings/site/invitations/", views.invite, name="site-invite"),
    path(
        "settings/site/invitations/<uuid:invitation_id>/withdraw/",
        views.withdraw_invitation,
        name="site-uninvite",
    ),
]
