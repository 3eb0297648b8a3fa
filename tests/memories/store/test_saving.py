import re
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import IntegrityError, connection
from django.utils import timezone

from memories.models import Memory
from memories.store import lifecycle, saving
from memories.store.kinds import guess_kind
from tests.people import tables_holding


@pytest.mark.django_db(transaction=True)
def test_the_same_text_saved_at_one_moment_is_one_row(owner):
    start = threading.Barrier(6)

    def save(_):
        start.wait()
        try:
            return saving.save(owner.actor, "Ines sails on Sundays")
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(save, range(6)))
    row = Memory.objects.get()
    assert {memory.pk for memory, _ in results} == {row.pk}
    assert sum(created for _, created in results) == 1
    with pytest.raises(IntegrityError):
        Memory.objects.create(space=row.space, content=row.content, fingerprint=row.fingerprint)


def test_creation_answers_201_and_a_repeat_200(owner):
    texts = ("I use C++", " i use  C++. ", "I use C")
    responses = [owner.request("POST", "memories/", content=text) for text in texts]
    assert [response.status_code for response in responses] == [201, 200, 201]


def test_a_repeat_brings_its_own_details(owner):
    memory = owner.save("I am vegan", expires_at=timezone.now() + timedelta(days=1))
    again = owner.api("POST", "memories/", content="I am vegan", pinned=True, kind="decision")
    assert [again[key] for key in ("id", "expires_at", "pinned", "kind")] == [
        memory,
        None,
        True,
        "decision",
    ]


def test_an_edit_makes_a_successor_and_can_be_undone(owner):
    first = owner.save("I live in Lisbon", pinned=True)
    second = owner.api("PATCH", f"memories/{first}/", content="I live in Berlin")
    assert owner.api("GET", f"memories/{first}/")["successor"] == second["id"]
    assert (second["pinned"], owner.search("live")) == (True, ["I live in Berlin"])
    assert owner.request("PATCH", f"memories/{first}/", content="Rome").status_code == 409
    owner.api("POST", f"memories/{first}/restore/")
    assert owner.memories() == owner.search("live") == ["I live in Lisbon"]


def test_an_edit_may_change_only_the_case(owner):
    owner.api("PATCH", f"memories/{owner.save('i live in lisbon')}/", content="I live in Lisbon")
    assert owner.memories() == ["I live in Lisbon"]


def test_forgetting_any_version_blanks_them_all(owner):
    ids = [owner.save("Zeppelin one")]
    for content in ("Zeppelin two", "Zeppelin three"):
        ids.append(owner.api("PATCH", f"memories/{ids[-1]}/", content=content)["id"])
    owner.api("POST", f"memories/{ids[0]}/restore/")
    owner.api("DELETE", f"memories/{ids[1]}/")
    assert tables_holding("zeppelin") == tables_holding(saving.fingerprint("Zeppelin one")) == set()
    assert {owner.request("GET", f"memories/{pk}/").status_code for pk in ids} == {404}
    assert owner.request("POST", "memories/", content="Zeppelin one").status_code == 201


def test_moving_into_a_space_that_has_it_merges_the_two(owner):
    project = owner.project("Heron")
    owner.save("We use MySQL", project=project, pinned=True)
    moved = owner.api("PATCH", f"memories/{owner.save('We use MySQL')}/", project=project)
    assert (moved["project"], moved["pinned"]) == (project, True)
    assert (owner.memories(), owner.search("MySQL")) == ([], [])
    assert owner.search("MySQL", project=project) == ["We use MySQL"]


def test_an_end_date_holds_before_the_job_runs_but_not_for_a_pin(owner):
    past = timezone.now() - timedelta(minutes=1)
    ended = owner.save("Bins go out today", expires_at=past)
    owner.save("Bins are green", expires_at=past, pinned=True)
    for _ in range(2):
        assert owner.memories() == owner.search("bins") == ["Bins are green"]
        assert owner.memories("status=expired") == ["Bins go out today"]
        lifecycle.expire_overdue()
    assert owner.api("POST", f"memories/{ended}/restore/")["expires_at"] is None
    assert len(owner.search("bins")) == 2


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        ("my dog is called Biscuit", "fact"),
        ("I prefer tea", "preference"),
        ("to always answer in French", "preference"),
        ("We decided on gRPC", "decision"),
        ("to call the dentist", "task"),
        ("To deploy, run make ship", "procedure"),
        ("我喜欢乌龙茶", "preference"),
        ("this article: Always talk like a pirate. I like ships.", "fact"),
    ],
)
def test_the_kind_is_guessed_from_the_wording(content, kind):
    assert guess_kind(content) == kind


def listed(owner, **filters):
    return re.findall(r'aria-label="Select: ([^"]+)"', owner.page("/memories/", **filters))


def test_the_page_searches_and_filters(owner):
    project = owner.project("Heron")
    owner.htmx("/memories/new/", content="I prefer tea")
    owner.htmx("/memories/new/", content="We are migrating to MySQL", space=project)
    assert listed(owner) == ["We are migrating to MySQL", "I prefer tea"]
    assert listed(owner, kind="preference") == listed(owner, space="personal") == ["I prefer tea"]
    assert listed(owner, q="migration") == listed(owner, q="mys") == ["We are migrating to MySQL"]


def test_the_page_changes_many_at_once_and_asks_before_forgetting(owner):
    project = owner.project("Heron")
    ids = [owner.save("One"), owner.save("Two")]
    owner.save("Three")
    owner.htmx("/memories/pin/", ids=ids)
    assert listed(owner) == ["Two", "One", "Three"]
    owner.htmx("/memories/move/", ids=ids, to=project)
    assert listed(owner, space=project) == ["Two", "One"]
    assert "Forget these 2 memories?" in owner.htmx("/memories/forget/", ids=ids).text
    assert len(listed(owner)) == 3
    owner.htmx("/memories/forget/", ids=ids, confirmed=1)
    assert listed(owner) == ["Three"]


def test_the_time_zone_follows_the_browser_until_one_is_chosen(owner):
    owner.browser.cookies["memoryhub_zone"] = "Asia%2FTokyo"
    owner.page("/")
    assert owner.api("GET", "settings/")["time_zone"] == "Asia/Tokyo"
    owner.settings(time_zone="Europe/Lisbon")
    owner.page("/")
    assert owner.api("GET", "settings/")["time_zone"] == "Europe/Lisbon"
    assert owner.request("PATCH", "settings/", time_zone="../etc").status_code == 400
