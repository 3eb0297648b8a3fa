"""The models that a chat can pick, and what they have cost."""

from uuid import UUID

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.limits import usage
from memories.connections import selection
from memoryhub.api.base import Input, ProjectResource, Resource, Shape, listing
from memoryhub.api.schema import route


class ModelShape(Shape):
    name = serializers.CharField(source="label")
    local = serializers.BooleanField(source="endpoint.is_local")
    window = serializers.IntegerField()
    tools = serializers.BooleanField()
    vision = serializers.BooleanField()


class Period(Input):
    days = serializers.IntegerField(default=usage.DAYS, min_value=1, max_value=3650)


class TotalShape(Shape):
    email = serializers.CharField()
    project = serializers.CharField()
    chat_input = serializers.IntegerField()
    chat_output = serializers.IntegerField()
    background = serializers.IntegerField()


class Models(ProjectResource):
    @route("List the models, the default first", page=ModelShape)
    def get(self, request: Request) -> Response:
        return listing(ModelShape(selection.offered(), many=True).data)


class OwnUsage(Resource):
    @route("Your token use, by space", page=TotalShape, query=Period)
    def get(self, request: Request) -> Response:
        totals = usage.of_user(self.actor, **self.filters(Period))
        return listing(TotalShape(totals, many=True).data)


class TeamUsage(Resource):
    @route("A team's token use, by member and project", page=TotalShape, query=Period)
    def get(self, request: Request, team_id: UUID) -> Response:
        totals = usage.of_team(self.actor, team_id, **self.filters(Period))
        return listing(TotalShape(totals, many=True).data)
