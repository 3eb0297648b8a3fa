import pytest

from tests.people import inputs

OLDER = "The staging port is 8100"
NEWER = "The staging port is 8200"


@pytest.mark.parametrize(("here", "there"), [(NEWER, OLDER), (OLDER, NEWER)])
def test_a_move_that_meets_a_rival_says_so_and_can_be_undone(owner, here, there):
    project = owner.project("Heron")
    ids = {
        text: owner.save(text, project=project if text == there else None)
        for text in (OLDER, NEWER)
    }
    news = owner.htmx("/memories/move/", ids=ids[here], to=project).text
    assert f"Replaces “{OLDER}" in news
    assert owner.memories(f"project={project}") == [NEWER]

    form = {field["name"]: field["value"] for field in inputs(news)}
    owner.htmx(f"/memories/{ids[here]}/move-back/", **form)
    assert (owner.memories(), owner.memories(f"project={project}")) == ([here], [there])


def test_rest_links_what_a_move_replaced(owner):
    project = owner.project("Heron")
    older = owner.save(OLDER, project=project)
    response = owner.request("POST", "memories/move/", ids=[owner.save(NEWER)], project=project)
    assert response["Link"] == f'</api/v1/memories/{older}/>; rel="replaced"'
