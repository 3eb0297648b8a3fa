from uuid import UUID

from django.urls import reverse
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts import audit
from accounts.models import Membership
from accounts.teams import teams
from memoryhub.api.base import Input, Paging, Resource, Shape, created, done
from memoryhub.api.schema import route


class TeamShape(Input):
    id = serializers.UUIDField(read_only=True)
    name = serializers.CharField()
    role = serializers.CharField(read_only=True)
    created_at = serializers.DateTimeField(read_only=True)


class MemberShape(Input):
    id = serializers.UUIDField(source="user_id", read_only=True)
    email = serializers.EmailField(source="user.email", read_only=True)
    role = serializers.ChoiceField(Membership.Role.values)


class InvitationShape(Input):
    id = serializers.UUIDField(read_only=True)
    email = serializers.EmailField(max_length=254)
    role = serializers.ChoiceField(Membership.Role.values, required=False)
    expires_at = serializers.DateTimeField(read_only=True)


class NewInvitationShape(InvitationShape):
    token = serializers.CharField(read_only=True)
    url = serializers.CharField(read_only=True)


class Token(Input):
    token = serializers.CharField()


class EventShape(Shape):
    id = serializers.UUIDField()
    actor = serializers.CharField()
    channel = serializers.CharField()
    action = serializers.CharField()
    subject = serializers.CharField()
    created_at = serializers.DateTimeField()


class Teams(Resource):
    @route("List your teams", page=TeamShape, query=Paging)
    def get(self, request: Request) -> Response:
        return self.page(teams.own_teams(self.actor), TeamShape, "created_at", "id")

    @route("Create a team", TeamShape, 201, body=TeamShape)
    def post(self, request: Request) -> Response:
        return created(TeamShape(teams.create_team(self.actor, **self.read(TeamShape))).data)


class Team(Resource):
    @route("Read a team", TeamShape)
    def get(self, request: Request, team_id: UUID) -> Response:
        return Response(TeamShape(teams.get_team(self.actor, team_id)).data)

    @route("Rename a team", TeamShape, body=TeamShape)
    def patch(self, request: Request, team_id: UUID) -> Response:
        team = teams.rename_team(self.actor, team_id, **self.read(TeamShape))
        return Response(TeamShape(team).data)

    @route("Delete a team that has no projects")
    def delete(self, request: Request, team_id: UUID) -> Response:
        teams.delete_team(self.actor, team_id)
        return done()


class Members(Resource):
    @route("List members", page=MemberShape, query=Paging)
    def get(self, request: Request, team_id: UUID) -> Response:
        return self.page(teams.members(self.actor, team_id), MemberShape, "created_at", "id")


class Member(Resource):
    @route("Change a member's role", MemberShape, body=MemberShape)
    def patch(self, request: Request, team_id: UUID, user_id: UUID) -> Response:
        membership = teams.set_role(self.actor, team_id, user_id, **self.read(MemberShape))
        return Response(MemberShape(membership).data)

    @route("Remove a member, or leave")
    def delete(self, request: Request, team_id: UUID, user_id: UUID) -> Response:
        teams.remove_member(self.actor, team_id, user_id)
        return done()


class Invitations(Resource):
    @route("List open invitations", page=InvitationShape, query=Paging)
    def get(self, request: Request, team_id: UUID) -> Response:
        invitations = teams.open_invitations(self.actor, team_id)
        return self.page(invitations, InvitationShape, "-created_at", "id")

    @route("Invite someone", NewInvitationShape, 201, body=InvitationShape)
    def post(self, request: Request, team_id: UUID) -> Response:
        invitation, token = teams.invite(self.actor, team_id, **self.read(InvitationShape))
        url = request.build_absolute_uri(reverse("team-join", args=[token]))
        return created({**InvitationShape(invitation).data, "token": token, "url": url})


class Invitation(Resource):
    @route("Withdraw an invitation")
    def delete(self, request: Request, team_id: UUID, team_invitation_id: UUID) -> Response:
        teams.withdraw_invitation(self.actor, team_id, team_invitation_id)
        return done()


class Acceptance(Resource):
    @route("Join a team", TeamShape, body=Token)
    def post(self, request: Request) -> Response:
        return Response(TeamShape(teams.accept(self.actor, **self.read(Token))).data)


class AuditLog(Resource):
    @route("Read a team's log", page=EventShape, query=Paging)
    def get(self, request: Request, team_id: UUID) -> Response:
        return self.page(audit.events(self.actor, team_id), EventShape, "-created_at", "id")
