import pytest
from django.utils import timezone

from accounts.models import Team, TeamInvitation
from memories.rules import offers
from tests.people import PASSWORD, Person, tables_holding


@pytest.fixture
def team(owner):
    return owner.team("Lab")


def accept(person, invitation):
    return person.request("POST", "invitations/accept/", token=invitation["token"]).status_code


def test_an_invitation_works_once_and_is_stored_only_as_a_digest(owner, outsider, team):
    invitation = owner.invite(team, outsider, "viewer")
    assert tables_holding(invitation["token"]) == set()
    assert accept(outsider, invitation) == 200
    assert outsider.api("GET", f"teams/{team}/")["role"] == "viewer"
    outsider.api("DELETE", f"teams/{team}/members/{outsider.user.pk}/")
    assert accept(outsider, invitation) == 404


@pytest.mark.parametrize("why", ["expired", "withdrawn", "sent again", "its sender is gone"])
def test_an_invitation_can_lapse(owner, outsider, team, why):
    sender = owner.recruit(team, "deputy", "admin")
    invitation = sender.invite(team, outsider)
    if why == "expired":
        TeamInvitation.objects.update(expires_at=timezone.now())
    elif why == "withdrawn":
        owner.api("DELETE", f"teams/{team}/invitations/{invitation['id']}/")
    elif why == "sent again":
        owner.invite(team, outsider)
    else:
        owner.api("DELETE", f"teams/{team}/members/{sender.user.pk}/")
    assert accept(outsider, invitation) == 404


def test_the_last_admin_cannot_leave_step_down_or_vanish(owner, team):
    member = owner.recruit(team, "member")
    own = f"teams/{team}/members/{owner.user.pk}/"
    attempts = [
        owner.request("DELETE", own),
        owner.request("PATCH", own, role="member"),
        owner.request("DELETE", "me/", password=PASSWORD),
    ]
    assert [attempt.status_code for attempt in attempts] == [409] * 3

    project = owner.project("Heron", team=team)
    owner.rule(project, "Use tabs")
    owner.api("PATCH", f"teams/{team}/members/{member.user.pk}/", role="admin")
    owner.api("DELETE", "me/", password=PASSWORD)
    (rule,) = member.api("GET", f"projects/{project}/rules/")["results"]
    assert (rule["content"], rule["author"]) == ("Use tabs", None)


def test_a_team_with_nobody_else_goes_with_its_admins_account(owner, team):
    owner.say("Remember that I keep bees", owner.chat(project=owner.project("Heron", team=team)))
    owner.api("DELETE", "me/", password=PASSWORD)
    assert (Team.objects.filter(pk=team).exists(), tables_holding("bees")) == (False, set())


def test_an_account_does_not_take_former_members_chats_with_it(owner, team):
    project = owner.project("Heron", team=team)
    member = owner.recruit(team, "member")
    member.chat("I keep bees", project=project)
    member.api("DELETE", f"teams/{team}/members/{member.user.pk}/")
    assert owner.request("DELETE", "me/", password=PASSWORD).status_code == 409
    owner.api("DELETE", f"projects/{project}/")
    owner.api("DELETE", "me/", password=PASSWORD)


def test_removal_closes_the_projects_at_once_and_loses_nothing(owner, team):
    project = owner.project("Heron", team=team)
    member = owner.recruit(team, "member")
    chat = member.chat("Hello", project=project)
    memory = member.save("I keep bees", project=project)
    owner.api("DELETE", f"teams/{team}/members/{member.user.pk}/")
    paths = [f"conversations/{chat}/", f"memories/{memory}/", f"projects/{project}/rules/"]
    assert [member.request("GET", path).status_code for path in paths] == [404] * 3
    assert member.request("POST", f"conversations/{chat}/turns/", content="Hi").status_code == 404
    assert "bees" not in member.page("/memories/")

    accept(member, owner.invite(team, member))
    assert [member.request("GET", path).status_code for path in paths] == [200] * 3


def test_forgetting_and_erasing_reach_a_closed_space(owner, team):
    project = owner.project("Heron", team=team)
    member = owner.recruit(team, "member")
    member.chat("My locker is K417Q", "I live in Zanzibar", title="Locker K417Q", project=project)
    member.save("I play the oboe", project=project)
    owner.api("DELETE", f"teams/{team}/members/{member.user.pk}/")
    member.api("DELETE", f"memories/{member.save('My locker is K417Q')}/")
    member.erase_the_hidden()
    assert tables_holding("K417Q") == {"chat_message"}
    member.api("POST", "erasures/", kind="everything", keep_chats=True)
    assert tables_holding("oboe") == set()
    member.api("POST", "erasures/", kind="everything")
    assert tables_holding("Zanzibar") == set()


def test_the_log_tells_who_did_what_and_never_what_a_rule_says(owner, team):
    member = owner.recruit(team, "member")
    rule = owner.rule(owner.project("Heron", team=team), "Use xylophones")
    owner.api("DELETE", f"rules/{rule}/")
    member.api("DELETE", f"teams/{team}/members/{member.user.pk}/")
    events = owner.api("GET", f"teams/{team}/audit/")["results"]
    expected = ["left", "rule_deleted", "rule_added", "joined", "invited", "team_created"]
    assert [event["action"] for event in events] == expected
    assert (events[0]["actor"], tables_holding("xylophones")) == (member.user.email, set())


def test_someone_who_works_alone_meets_no_team(owner):
    project = owner.project("Heron")
    assert owner.api("GET", "teams/")["results"] == []
    assert "Rules" not in owner.page("/", project=project)
    path = f"teams/{owner.user.personal_team.pk}/invitations/"
    assert owner.request("POST", path, email=Person("guest").user.email).status_code == 404


def test_taking_an_invited_address_does_not_open_a_forwarded_invitation(owner, outsider, team):
    made = owner.htmx(f"/teams/{team}/invitations/", email="guest@example.com", role="member")
    assert "The link is a secret" in made.text
    token = owner.api("POST", f"teams/{team}/invitations/", email="guest@example.com")["token"]
    outsider.htmx("/settings/account/address/", email="guest@example.com", password=PASSWORD)
    assert outsider.api("GET", "me/")["email"] == "guest@example.com"
    assert outsider.request("POST", "invitations/accept/", token=token).status_code == 403


def test_a_removed_member_can_export_what_they_wrote_there(owner, member, team, project):
    member.chat("Zitherton is lovely", project=project)
    member.save("I keep bees", project=project)
    owner.rule(project, "Use structlog")
    owner.api("DELETE", f"teams/{team}/members/{member.user.pk}/")
    export = b"".join(member.request("GET", "export/")).decode()
    assert [word in export for word in ("Zitherton", "bees", "structlog")] == [True, True, False]
    assert "no longer in" in member.page("/imports/")


def test_a_deleted_account_leaves_no_address_on_notes_and_an_entry_in_the_log(
    admin, owner, member, project
):
    offer, _ = offers.share(member.actor, project, "The build needs Node 22")
    offers.approve(owner.actor, offer.pk)
    assert "memories_rule" in tables_holding(member.user.email)
    member.api("DELETE", "me/", password=PASSWORD)
    assert tables_holding(member.user.email) == {"accounts_auditevent"}
    assert "deleted the account of" in admin.page("/settings/site/log/")
