"""Chats that are shared by a link."""

from uuid import UUID

from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import NotFound, require_site_admin
from chat.store import links
from memoryhub.api.base import Input, Paging, ProjectResource, Resource, Shape, done
from memoryhub.api.schema import route


class LinkShape(Shape):
    conversation = serializers.UUIDField(source="conversation_id")
    path = serializers.CharField(source="get_absolute_url", help_text="It opens with no key.")
    updated_at = serializers.DateTimeField()


class LinkPolicy(Input):
    allowed = serializers.BooleanField()


class SharedLinks(ProjectResource):
    @route("List your shared chats", page=LinkShape, query=Paging)
    def get(self, request: Request) -> Response:
        return self.page(links.own(self.actor), LinkShape, "-created_at", "id")


class ChatLink(ProjectResource):
    @route("Read a chat's link", LinkShape)
    def get(self, request: Request, chat_id: UUID) -> Response:
        if link := links.of(self.actor, chat_id):
            return Response(LinkShape(link).data)
        raise NotFound(_("This chat is not shared."))

    @route("Share a chat's messages so far", LinkShape)
    def post(self, request: Request, chat_id: UUID) -> Response:
        return Response(LinkShape(links.share(self.actor, chat_id)).data)

    @route("Revoke a chat's link")
    def delete(self, request: Request, chat_id: UUID) -> Response:
        links.revoke(self.actor, chat_id)
        return done()


class SiteLinks(Resource):
    @route("See whether chats can be shared", LinkPolicy)
    def get(self, request: Request) -> Response:
        require_site_admin(self.actor)
        return Response({"allowed": links.are_allowed()})

    @route("Turn sharing on or off", LinkPolicy, body=LinkPolicy)
    def patch(self, request: Request) -> Response:
        require_site_admin(self.actor)
        links.allow(self.actor, self.read(LinkPolicy)["allowed"])
        return self.get(request)
