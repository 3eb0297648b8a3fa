"""Sorts chats into broad areas of life.

The chats of one job hunt share hardly a word, and are too unlike each other to form a cluster.
Each of them is still nearer to "looking for a job" than to any other area.
"""

from collections.abc import Sequence

from memories.search.embedder import site_embedder

NEAR = 0.2  # the cosine between a chat and its area

AREAS = {
    "job search": "looking for a job: applications, CV, interviews, offers, salary, layoffs",
    "exercise": "sport and exercise: running, gym, swimming, training",
    "cooking": "cooking: recipes, dinners, baking",
    "travel": "travel: trips, flights, hotels, holidays",
    "parenting": "bringing up children: school, toys, birthdays",
    "caring for parents": "caring for ageing parents",
    "pets": "pets: dogs, cats, vets",
    "moving home": "finding a home: rent, mortgage, moving house",
    "home repairs": "repairs and decorating at home",
    "cars": "cars: buying, repairs",
    "gardening": "gardening and plants",
    "studies": "studying: exams, courses, homework",
    "languages": "learning a language",
    "creative writing": "creative writing: stories, poems",
    "music": "music: songs, instruments, concerts",
    "games": "video games and board games",
    "films and books": "films and books",
}
# These are too private to remark on, or too wide to say anything. They only draw chats away.
UNREMARKED = (
    "health: symptoms, doctors, medicines, side effects",
    "money: budgets, savings, tax, investing",
    "dating, weddings and relationships",
    "programming: code, bugs, databases",
    "editing, translating and proofreading a text",
    "arithmetic, science, history and general knowledge",
)


def of(texts: Sequence[str]) -> list[str]:
    """Name each text's area, or give "" where it has none."""
    embedder = site_embedder()
    descriptions = embedder.directions(embedder.embed([*AREAS.values(), *UNREMARKED]))
    names = [*AREAS, *[""] * len(UNREMARKED)]
    rows = embedder.directions(embedder.embed(texts)) @ descriptions.T
    return [names[row.argmax()] if row.max() >= NEAR else "" for row in rows]
