def test_a_search_counts_every_match(owner):
    memories = [{"content": f"Crate {n} holds green tea"} for n in range(60)]
    owner.api("POST", "memories/batch/", memories=memories)
    owner.api(
        "POST", "memories/batch/", memories=[{"content": f"{m['content']} too"} for m in memories]
    )
    assert "120 memories" in owner.page("/memories/", q="tea crate")


def test_moving_says_how_many_really_moved(owner):
    project = owner.project("Garden")
    ids = [owner.save("I keep bees"), owner.save("I grow beans", project=project)]
    news = [owner.htmx("/memories/move/", ids=ids, to=project)["HX-Trigger"] for _ in range(2)]
    assert ("Moved 1 memory" in news[0], "Nothing was moved" in news[1]) == (True, True)
