"""What the site's admins manage."""

from uuid import UUID

from django.db import transaction
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import audit
from accounts.access import require_site_admin
from accounts.limits import caps
from accounts.models import MOST_CAPPED, Standing, User
from accounts.users import users
from chat.privacy.erasing import account_deletion
from memoryhub.api.base import Input, Paging, Resource, done
from memoryhub.api.schema import route
from memoryhub.api.teams import EventShape


class Caps(Input):
    token_cap = serializers.IntegerField(allow_null=True, min_value=0, max_value=MOST_CAPPED)
    storage_cap = serializers.IntegerField(allow_null=True, min_value=0, max_value=MOST_CAPPED)


class AccountShape(Caps):
    id = serializers.UUIDField(read_only=True)
    email = serializers.CharField(read_only=True)
    standing = serializers.ChoiceField(Standing.values)
    created_at = serializers.DateTimeField(read_only=True)


class MeasuredAccountShape(AccountShape):
    tokens_spent = serializers.SerializerMethodField()
    bytes_stored = serializers.SerializerMethodField()

    def get_tokens_spent(self, user: User) -> int:
        return caps.tokens_spent(user)

    def get_bytes_stored(self, user: User) -> int:
        return caps.bytes_stored(user)


class Accounts(Resource):
    @route("List the site's accounts", page=AccountShape, query=Paging)
    def get(self, request: Request) -> Response:
        return self.page(users.everyone(self.actor), AccountShape, "created_at", "id")


class Account(Resource):
    @route("Read an account's limits, and how much of them it has used", MeasuredAccountShape)
    def get(self, request: Request, account_id: UUID) -> Response:
        return Response(MeasuredAccountShape(users.get_user(self.actor, account_id)).data)

    @route("Change an account's standing or limits", MeasuredAccountShape, body=AccountShape)
    def patch(self, request: Request, account_id: UUID) -> Response:
        require_site_admin(self.actor)
        changes = self.read(AccountShape, partial=True)
        with transaction.atomic():
            if "standing" in changes:
                users.set_standing(self.actor, account_id, changes.pop("standing"))
            if changes:
                caps.set_caps(self.actor, account_id, **changes)
        return self.get(request, account_id)

    @route("Delete an account, with all that it holds")
    def delete(self, request: Request, account_id: UUID) -> Response:
        account_deletion.delete_user(self.actor, account_id)
        return done()


class DefaultCaps(Resource):
    @route("Read the limits that new accounts get", Caps)
    def get(self, request: Request) -> Response:
        require_site_admin(self.actor)
        return Response(caps.defaults())

    @route("Change the limits that new accounts get", Caps, body=Caps)
    def patch(self, request: Request) -> Response:
        caps.set_defaults(self.actor, **self.read(Caps, partial=True))
        return Response(caps.defaults())


class SiteLog(Resource):
    @route("Read the site's audit log", page=EventShape, query=Paging)
    def get(self, request: Request) -> Response:
        return self.page(audit.of_site(self.actor), EventShape, "-created_at", "id")
