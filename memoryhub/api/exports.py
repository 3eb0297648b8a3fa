from uuid import UUID

from django.http import HttpResponseBase
from rest_framework.request import Request

from chat.views.exports import everything_of, markdown_of
from memoryhub.api.base import ProjectResource, Resource
from memoryhub.api.schema import route


class Export(Resource):
    @route("Everything of yours, as a file that imports/ takes back", more={200: dict})
    def get(self, request: Request) -> HttpResponseBase:
        return everything_of(self.actor)


class ChatExport(ProjectResource):
    @route("A chat, as Markdown", file="text/markdown")
    def get(self, request: Request, chat_id: UUID) -> HttpResponseBase:
        return markdown_of(self.actor, chat_id)
