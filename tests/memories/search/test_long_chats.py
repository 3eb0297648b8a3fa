"""Finding one fact among long messages, and among repeats of the question."""

import pytest

from tests.people import given, run_jobs

FACT = "We named the new puppy Biscuit."
QUESTION = "What is my dog called?"


@pytest.mark.parametrize("repeats", [3, 70])
def test_repeats_of_a_question_and_their_replies_do_not_crowd_out_the_fact(
    owner, real_embedder, repeats
):
    owner.chat(FACT, "Lovely!", days_ago=40)
    for number in range(repeats):
        asked = [QUESTION, "What's my dog called again?", "what is my dog's name?"][number % 3]
        owner.chat(asked, "I don't know what your dog is called.")
    run_jobs()
    assert FACT in owner.search(QUESTION, sources=["messages"])[:3]
    assert any(FACT in text for text in given(owner.say(QUESTION)))  # It may be in its summary.


def test_a_remark_in_a_long_message_is_found_by_its_meaning(owner, real_embedder):
    filler = " ".join(
        f"Section {n} of the report needs a clearer table of costs." for n in range(30)
    )
    owner.chat(f"{filler} {FACT} {filler}")
    for animal in ["cats", "wolves", "horses", "parrots"]:
        owner.chat(f"Write a poem about {animal}.")
    run_jobs()
    assert FACT in owner.search(QUESTION, sources=["messages"])[0]
