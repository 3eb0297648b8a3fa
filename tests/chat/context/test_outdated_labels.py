"""A correction labels only the texts in which the old value stands."""

import pytest

from memories.language import old_values

OLD = "My daughter Lily is 6, is allergic to peanuts and sesame, and has an EpiPen"
NEW = "My daughter Lily is 7, is allergic to peanuts, and has an EpiPen"


@pytest.mark.parametrize(
    ("text", "is_outdated"),
    [
        ("Lily is allergic to sesame, so no hummus", True),
        ("my daughter lily is 6", True),
        ("The tax year starts on 6 April, so send your return by then", False),
        ("I get migraines about 6 times a month", False),
        ("Lily loves axolotls", False),
    ],
)
@pytest.mark.parametrize("is_an_edit", [True, False])
def test_only_the_old_value_in_its_context_is_labelled(text, is_outdated, is_an_edit):
    assert old_values.between(OLD, NEW, is_an_edit=is_an_edit).is_in(text) == is_outdated
