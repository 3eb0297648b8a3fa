from uuid import UUID

from django.db import transaction
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import get_project, visible_projects
from accounts.models import Sharing
from accounts.teams import projects
from chat.privacy.erasing import deletion
from memories import switches
from memories.access import get_space
from memories.rules import kickoff
from memoryhub.api.base import IdField, Input, Paging, ProjectResource, Resource, created, done
from memoryhub.api.schema import route


class ProjectChanges(Input):
    name = serializers.CharField()
    local_only = serializers.BooleanField(required=False)
    sharing = serializers.ChoiceField(Sharing.values, required=False)


class ProjectShape(ProjectChanges):
    id = serializers.UUIDField(read_only=True)
    team = IdField(source="team_id", required=False, allow_null=True)
    kickoff = serializers.CharField(required=False, allow_blank=True, write_only=True)
    created_at = serializers.DateTimeField(read_only=True)


class OverridesShape(Input):
    use_saved_memories = serializers.BooleanField(allow_null=True)
    reference_chat_history = serializers.BooleanField(allow_null=True)
    instructions = serializers.CharField(allow_null=True, allow_blank=True)
    use_personal_memories = serializers.BooleanField()


class Projects(ProjectResource):
    @route("List projects", page=ProjectShape, query=Paging)
    def get(self, request: Request) -> Response:
        return self.page(visible_projects(self.actor), ProjectShape, "created_at", "id")

    @route("Start a project", ProjectShape, 200, 201, body=ProjectShape)
    def post(self, request: Request) -> Response:
        values = self.read(ProjectShape)
        sharing = values.pop("sharing", None)
        with transaction.atomic():
            project, is_new = kickoff.start_project(self.actor, **values)
            if sharing:
                project = projects.set_sharing(self.actor, project.pk, sharing)
        return created(ProjectShape(project).data, is_new)


class Project(ProjectResource):
    @route("Read a project", ProjectShape)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(ProjectShape(get_project(self.actor, project_id)).data)

    @route("Change a project", ProjectShape, body=ProjectChanges)
    def patch(self, request: Request, project_id: UUID) -> Response:
        changes = self.read(ProjectChanges, partial=True)
        with transaction.atomic():
            if "name" in changes:
                projects.rename_project(self.actor, project_id, changes["name"])
            if "local_only" in changes:
                projects.set_local_only(self.actor, project_id, changes["local_only"])
            if "sharing" in changes:
                projects.set_sharing(self.actor, project_id, changes["sharing"])
        return Response(ProjectShape(get_project(self.actor, project_id)).data)

    @route("Delete a project, with its chats and memories")
    def delete(self, request: Request, project_id: UUID) -> Response:
        deletion.delete_project(self.actor, project_id)
        return done()


class ProjectSettings(Resource):
    @route("Read your settings in a project", OverridesShape)
    def get(self, request: Request, project_id: UUID) -> Response:
        return Response(OverridesShape(get_space(self.actor, project_id)).data)

    @route("Change your settings in a project", OverridesShape, body=OverridesShape)
    def patch(self, request: Request, project_id: UUID) -> Response:
        changes = self.read(OverridesShape, partial=True)
        space = switches.update_overrides(self.actor, project_id, **changes)
        return Response(OverridesShape(space).data)
