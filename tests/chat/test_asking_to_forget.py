"""A request to forget offers the memory that is meant, and not its neighbours."""

import pytest

from memories.search import vectors

PAY = "I earn £62,000 a year"
OTHERS = ["My rent is £900", "I work at Acme", "My daughter is 7", "I file my own tax return"]


@pytest.mark.parametrize(
    "message", ["forget my salary", "can you delete what you have about my salary?"]
)
@pytest.mark.parametrize("fact", [PAY, "My salary is £62,000"])
def test_one_memory_is_offered(owner, real_entailment, message, fact):
    for content in [fact, *OTHERS]:
        owner.save(content)
    vectors.embed_pending()
    offered = [notice["memory"]["content"] for notice in owner.say(message)["notices"]]
    assert offered == [fact]
