import pytest

from memories.llm.connection import Endpoint
from memories.search import likeness, vectors


@pytest.mark.parametrize("sample", [1, 5, 10, 1000])
@pytest.mark.parametrize("greeting", [[], ["Welcome back."]])
def test_all_of_a_users_own_messages_are_ranked_however_their_turns_fall(
    owner, outsider, model, settings, monkeypatch, sample, greeting
):
    settings.EMBEDDER = Endpoint("a-16", model.url, local=True)
    monkeypatch.setattr(likeness, "SAMPLE", sample)
    asked = [f"question w{number}" for number in range(9)]
    said = [("assistant", text) for text in greeting]
    said += [turn for text in asked for turn in [("user", text), ("assistant", "an answer")]]
    owner.api("POST", "conversations/", messages=[{"role": r, "content": c} for r, c in said])
    outsider.chat("question w3")
    vectors.embed_pending()
    spaces = list(owner.user.spaces.values_list("pk", flat=True))
    assert sorted(one.text for one in likeness.most_like(["w3"], spaces, 20, [])) == asked
