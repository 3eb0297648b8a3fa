"""Web search and tool servers: their set-up, a user's switches, and approvals."""

from typing import get_args
from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import ids_of, require_site_admin
from chat.access import get_conversation
from chat.models import ToolServer
from chat.outside import approvals, choices, search, setup
from memories.access import get_space
from memoryhub.api.base import (
    IdField,
    Input,
    InSpace,
    Paging,
    ProjectResource,
    Resource,
    Shape,
    created,
    done,
)
from memoryhub.api.schema import route


class ProviderShape(Input):
    provider = serializers.ChoiceField(list(search.LABELS), source="name", allow_blank=True)
    base_url = serializers.CharField(required=False, allow_blank=True, max_length=2000)
    key = serializers.CharField(required=False, write_only=True, max_length=4000)


class TrialShape(Shape):
    results = serializers.IntegerField()


class ServerToolShape(Shape):
    name = serializers.CharField()
    description = serializers.CharField()


class ServerShape(Input):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField()
    url = serializers.CharField(write_only=True, max_length=2000)
    key = serializers.CharField(required=False, write_only=True, max_length=4000)
    tools = ServerToolShape(many=True, read_only=True)


class ChatToolsShape(Input):
    searches_web = serializers.BooleanField(allow_null=True, help_text="Null is the default.")
    tool_servers = serializers.ListField(
        child=IdField(), allow_null=True, max_length=100, help_text="Null follows the space."
    )


class SpaceToolsShape(InSpace):
    tool_servers = serializers.ListField(child=IdField(), max_length=100)


class ToolGrantShape(Shape):
    id = serializers.UUIDField()
    server = serializers.UUIDField(source="server_id")
    tool = serializers.CharField()


class ResultShape(Shape):
    url = serializers.CharField()
    title = serializers.CharField()
    content = serializers.CharField()


class CallShape(Shape):
    id = serializers.UUIDField()
    name = serializers.CharField()
    server = serializers.CharField(source="server_name")
    query = serializers.CharField(help_text="What is sent: a query, an address or JSON.")
    state = serializers.CharField()
    error = serializers.CharField(allow_null=True)
    results = ResultShape(many=True)


class DecisionInput(Input):
    decision = serializers.ChoiceField(get_args(approvals.Decision))


class SiteSearch(Resource):
    @route("See the site's search provider", ProviderShape)
    def get(self, request: Request) -> Response:
        require_site_admin(self.actor)
        return Response(ProviderShape(setup.provider() or search.Provider("", "")).data)

    @route("Choose the search provider, or none", ProviderShape, body=ProviderShape)
    def put(self, request: Request) -> Response:
        setup.choose_provider(self.actor, **self.read(ProviderShape))
        return self.get(request)

    @route("Try a search provider, and save nothing", TrialShape, body=ProviderShape)
    def post(self, request: Request) -> Response:
        return Response({"results": setup.try_provider(self.actor, **self.read(ProviderShape))})


class ToolServers(ProjectResource):
    @route("List the site's tool servers", page=ServerShape, query=Paging)
    def get(self, request: Request) -> Response:
        return self.page(ToolServer.objects.all(), ServerShape, "name")


class SiteServers(Resource):
    @route("Add a tool server", ServerShape, 201, body=ServerShape)
    def post(self, request: Request) -> Response:
        return created(ServerShape(setup.add_server(self.actor, **self.read(ServerShape))).data)


class SiteServer(Resource):
    @route("Ask a server for its tools again", ServerShape)
    def post(self, request: Request, server_id: UUID) -> Response:
        return Response(ServerShape(setup.refresh_server(self.actor, server_id)).data)

    @route("Remove a tool server")
    def delete(self, request: Request, server_id: UUID) -> Response:
        setup.remove_server(self.actor, server_id)
        return done()


class SpaceTools(ProjectResource):
    @route("See which servers a space's chats have", SpaceToolsShape, query=InSpace)
    def get(self, request: Request) -> Response:
        return self._shown(self.filters(InSpace).get("project_id"))

    @route("Choose the servers of a space's chats", SpaceToolsShape, body=SpaceToolsShape)
    def put(self, request: Request) -> Response:
        values = self.read(SpaceToolsShape)
        choices.choose_for_a_space(self.actor, values.get("project_id"), values["tool_servers"])
        return self._shown(values.get("project_id"))

    def _shown(self, project_id: UUID | None) -> Response:
        servers = get_space(self.actor, project_id).tool_servers.all()
        return Response({"project": project_id, "tool_servers": ids_of(servers)})


class ChatTools(ProjectResource):
    @route("See a chat's choice of tools", ChatToolsShape)
    def get(self, request: Request, chat_id: UUID) -> Response:
        return Response(ChatToolsShape(get_conversation(self.actor, chat_id)).data)

    @route("Switch a chat's tools", ChatToolsShape, body=ChatToolsShape)
    def patch(self, request: Request, chat_id: UUID) -> Response:
        chosen = self.read(ChatToolsShape, partial=True)
        return Response(
            ChatToolsShape(choices.choose_for_a_chat(self.actor, chat_id, **chosen)).data
        )


class Deciding(ProjectResource):
    @route("Approve or refuse a call that waits", CallShape, body=DecisionInput)
    def post(self, request: Request, call_id: UUID) -> Response:
        decision = self.read(DecisionInput)["decision"]
        return Response(CallShape(approvals.decide(self.actor, call_id, decision)).data)


class ToolGrants(Resource):
    @route("List the tools that you have allowed for good", page=ToolGrantShape, query=Paging)
    def get(self, request: Request) -> Response:
        return self.page(choices.grants_of(self.actor), ToolGrantShape, "created_at", "id")


class OneToolGrant(Resource):
    @route("Have a tool ask again")
    def delete(self, request: Request, grant_id: UUID) -> Response:
        choices.revoke(self.actor, grant_id)
        return done()
