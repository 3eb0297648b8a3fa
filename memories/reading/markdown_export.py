"""A space as a folder of Markdown: an index, and a file for each topic."""

import io
import zipfile
from collections import Counter, defaultdict
from uuid import UUID

from django.utils.text import slugify

from accounts.access import Actor
from memories.access import get_space
from memories.models import Memory
from memories.reading import profile, recall
from memories.switches import switches_for

INDEX = "MEMORY.md"
MOST_TOPICS = 100  # agents read only the start of an index
FEWEST = 2  # memories, for a topic to have a file of its own


def files(actor: Actor, project_id: UUID | None) -> dict[str, str]:
    space = get_space(actor, project_id)
    memories = recall.browse(actor, project_id=project_id).order_by("-pinned", "-said_at", "id")
    zone = switches_for(space).time_zone
    index = [f"# Memory: {space.name}", ""]
    written = {}
    for name, members in sorted(_by_topic(list(memories)).items()):
        title = name.replace("-", " ").capitalize()
        path = f"topics/{name}.md"
        lines = [
            f"- [{m.said_at.astimezone(zone).date()}] {m.content}".replace("\n", "\n  ")
            for m in members
        ]
        written[path] = "\n".join([f"# {title}", "", *lines, ""])
        opening = " ".join(members[0].content.split())[:80]
        index.append(f"- [{title}]({path}) ({len(members)}): {opening}")
    return {INDEX: "\n".join([*index, ""]), **written}


def _by_topic(memories: list[Memory]) -> dict[str, list[Memory]]:
    topics = [slugify(memory.topic, allow_unicode=True) for memory in memories]
    counts = Counter(filter(None, topics)).most_common(MOST_TOPICS)
    common = {topic for topic, count in counts if count >= FEWEST}
    grouped = defaultdict(list)
    for memory, topic in zip(memories, topics, strict=True):
        group = "insights" if memory.is_insight else slugify(profile.group_of(memory))
        grouped[topic if topic in common and not memory.is_insight else group].append(memory)
    return grouped


def as_zip(actor: Actor, project_id: UUID | None) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, text in files(actor, project_id).items():
            archive.writestr(path, text)
    return buffer.getvalue()
