import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memories.rules import offers
from tests.memoryhub.test_isolation import OWN, OWNED, SITE_ADMINS, world  # noqa: F401
from tests.people import suggest


def add_a_row_to_every_list(n, ids, owner, admin, model):
    team = ids["team_id"]
    project = ids["project_id"]
    member = owner.recruit(team, f"member{n}")
    owner.api("POST", f"teams/{team}/invitations/", email=f"guest{n}@example.com")
    admin.htmx("/settings/site/invitations/", email=f"friend{n}@example.com")
    admin.add_model(f"model{n}", model)
    offers.offer(member.actor, project, member.save(f"We use tool{n}x"))
    owner.team(f"Team {n}")
    owner.with_key(project=owner.project(f"Project {n}", team=team))
    owner.rule(project, f"Rule {n}")
    owner.api("PATCH", f"rules/{ids['rule_id']}/", content=f"Wording {n}")
    owner.say(f"Remember that my salary note{n}x is filed", ids["chat_id"])
    for place in None, project:
        said = owner.say(f"Remember that my salary slip{n}x came", owner.chat(project=place))
        owner.api(
            "PATCH",
            f"memories/{said['notices'][0]['memory']['id']}/",
            content=f"My salary slip{n}x is here",
        )
    owner.save(f"I tune my harp{n}x on Mondays")
    owner.save(f"I tune my harp{n}x on Fridays")
    suggest(owner.actor, f"I play the lute{n}x")
    owner.api("DELETE", f"memories/{owner.save(f'I keep hive{n}x')}/")
    owner.bring(f"- I own boat{n}x")


@pytest.mark.slow
def test_no_list_makes_more_queries_for_ten_times_the_rows(world, owner, admin, model):  # noqa: F811
    # These work through a whole chat or account, in place of listing a page of it.
    whole = {"GET export", "GET Export", "GET memory-clear", "GET chat-delete"}
    reads = [(owner, *pair) for pair in [*OWN.items(), *OWNED.items()]] + [
        (admin, *pair) for pair in SITE_ADMINS.items()
    ]

    def counts():
        found = {}
        for person, route, fields in reads:
            if route.startswith("GET") and route not in whole:
                world.call(person, route, fields)  # the first visit may make rows of its own
                with CaptureQueriesContext(connection) as queries:
                    assert world.call(person, route, fields).status_code < 400
                found[route, str(fields)] = sum(
                    'accounts_apikey" SET' not in q["sql"] for q in queries
                )
        return found

    add_a_row_to_every_list(0, world.ids, owner, admin, model)
    few = counts()
    for n in range(1, 10):
        add_a_row_to_every_list(n, world.ids, owner, admin, model)
    assert {
        route: (few[route], count) for route, count in counts().items() if count > few[route]
    } == {}
