"""A classifier is fitted again whenever anything that it was fitted on has changed."""

import pytest

from chat.learning import classifier, classifier_cache, notice
from memories.language import cues


def test_the_key_covers_every_classifiers_examples_and_features():
    inputs = [module.EXAMPLES for module in (classifier, notice)]
    for path in [*map(str, inputs), classifier.__file__, cues.__file__]:
        assert path.startswith(tuple(map(str, classifier_cache.SOURCES)))


@pytest.mark.parametrize("changed", ["examples.tsv", "features.py"])
def test_a_change_to_one_of_those_files_has_it_fitted_again(tmp_path, monkeypatch, changed):
    monkeypatch.setattr(classifier_cache, "SOURCES", [tmp_path])

    def after_a_restart(result):
        classifier_cache._digest.cache_clear()
        found = classifier_cache.fitted(lambda _: result, None, 3)
        classifier_cache._digest.cache_clear()
        return found

    (tmp_path / changed).write_text(f"{changed} as released")
    assert [after_a_restart("old"), after_a_restart("new")] == ["old", "old"]
    (tmp_path / changed).write_text(f"{changed} with one more line")
    assert after_a_restart("new") == "new"
