"""What the connected model makes of a person's chats, for you to read. It learns automatically.

python -m benchmarks.histories FILE...

Set the MEMORYHUB_CHAT_ variables first. A file is a JSON list of chats, each with a `project` and
`messages`, as `POST conversations/` takes them.
"""

from benchmarks import harness  # isort: skip (sets Django up)

import json
import sys
from datetime import datetime
from pathlib import Path
from uuid import UUID

from accounts.teams import projects
from chat.learning import runner
from chat.models import Dropped, Job
from chat.store import conversations
from chat.store.conversations import Said
from memories import switches
from memories.models import Learning, Memory
from memories.store import conflicts


def learn(path: Path) -> None:
    actor = harness.new_user(path.stem)
    switches.update_preferences(actor, learning=Learning.AUTOMATIC)
    places: dict[str | None, UUID | None] = {None: None}
    for chat in json.loads(path.read_bytes()):
        if chat["project"] not in places:
            places[chat["project"]] = projects.create_project(actor, chat["project"])[0].pk
        messages = [
            Said(one["role"], one["content"], created_at=datetime.fromisoformat(one["created_at"]))
            for one in chat["messages"]
        ]
        conversations.start(actor, project_id=places[chat["project"]], messages=messages)
        runner.finish_all([Job.Kind.LEARNING, Job.Kind.CONFLICTS])
    own = {"space__owner": actor.user}
    rows = [[one.status, one.content] for one in Memory.objects.filter(**own).order_by("said_at")]
    rows += [["not saved", one.content] for one in Dropped.objects.filter(**own)]
    for one in conflicts.unsettled(actor):
        rows.append(["asked", f"{one.older.content} / {one.newer.content}"])
    harness.print_table([path.stem, "Memory"], rows)


if __name__ == "__main__":
    with harness.site():
        for name in sys.argv[1:]:
            learn(Path(name))
