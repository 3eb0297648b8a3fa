from functools import partial
from uuid import UUID

from django.conf import settings
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.keys import keys
from accounts.users import addresses, users
from accounts.views.account import address_link
from chat.privacy.erasing import account_deletion
from memories import switches
from memories.models import Learning, RecallStyle
from memoryhub.api.base import (
    Input,
    Paging,
    ProjectResource,
    Resource,
    Shape,
    TimeField,
    created,
    done,
    project_field,
)
from memoryhub.api.schema import route


class UserShape(Shape):
    id = serializers.UUIDField()
    email = serializers.EmailField()
    name = serializers.CharField()
    is_site_admin = serializers.BooleanField()
    token_cap = serializers.IntegerField(allow_null=True)
    storage_cap = serializers.IntegerField(allow_null=True)


class UserChanges(Input):
    name = serializers.CharField(allow_blank=True)


class Confirmation(Input):
    password = serializers.CharField(trim_whitespace=False)


class SettingsShape(Input):
    use_saved_memories = serializers.BooleanField()
    reference_chat_history = serializers.BooleanField()
    share_session = serializers.BooleanField()
    web_search = serializers.BooleanField()
    mail_reminders = serializers.BooleanField()
    recall_style = serializers.ChoiceField(RecallStyle.values)
    learning = serializers.ChoiceField(Learning.values)
    never_learn = serializers.ListField(
        child=serializers.CharField(allow_blank=True), max_length=500
    )
    instructions = serializers.CharField(allow_blank=True)
    time_zone = serializers.CharField(allow_blank=True)
    language = serializers.ChoiceField(list(dict(settings.LANGUAGES)), allow_blank=True)


class KeyShape(Input):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField()
    project = project_field()
    personal_space = serializers.BooleanField(required=False)
    read_only = serializers.BooleanField(required=False)  # type: ignore[assignment]
    local_only_content = serializers.BooleanField(required=False)
    expires_at = TimeField(required=False, allow_null=True)
    connector = serializers.UUIDField(source="grant.connector_id", read_only=True, allow_null=True)
    prefix = serializers.CharField(read_only=True)
    created_at = serializers.DateTimeField(read_only=True)
    last_used_at = serializers.DateTimeField(read_only=True, allow_null=True)


class NewKeyShape(KeyShape):
    key = serializers.CharField(read_only=True)


class Me(ProjectResource):
    @route("Who the key belongs to", UserShape)
    def get(self, request: Request) -> Response:
        return Response(UserShape(self.actor.user).data)

    @route("Set your display name", UserShape, body=UserChanges)
    def patch(self, request: Request) -> Response:
        return Response(UserShape(users.set_name(self.actor, **self.read(UserChanges))).data)

    @route("Erase the account; takes `password`", body=Confirmation)
    def delete(self, request: Request) -> Response:
        account_deletion.delete_account(self.actor, **self.read(Confirmation))
        return done()


class AddressChange(Confirmation):
    email = serializers.CharField()


class Address(Resource):
    @route(
        "Change your address; 202 if a link was sent to it", UserShape, 200, 202, body=AddressChange
    )
    def post(self, request: Request) -> Response:
        link_to = partial(address_link, request)
        is_done = addresses.change(self.actor, **self.read(AddressChange), link_to=link_to)
        return Response(UserShape(self.actor.user).data, 200 if is_done else 202)


class Settings(Resource):
    @route("Read the settings", SettingsShape)
    def get(self, request: Request) -> Response:
        return Response(SettingsShape(switches.preferences_of(self.actor)).data)

    @route("Change settings", SettingsShape, body=SettingsShape)
    def patch(self, request: Request) -> Response:
        changes = self.read(SettingsShape, partial=True)
        return Response(SettingsShape(switches.update_preferences(self.actor, **changes)).data)


class Keys(Resource):
    @route("List keys", page=KeyShape, query=Paging)
    def get(self, request: Request) -> Response:
        return self.page(keys.own_keys(self.actor), KeyShape, "-created_at", "id")

    @route("Make a key", NewKeyShape, 201, body=KeyShape)
    def post(self, request: Request) -> Response:
        key, secret = keys.create_key(self.actor, **self.read(KeyShape))
        return created({**KeyShape(key).data, "key": secret})


class Key(Resource):
    @route("Revoke a key")
    def delete(self, request: Request, key_id: UUID) -> Response:
        keys.revoke_key(self.actor, key_id)
        return done()
