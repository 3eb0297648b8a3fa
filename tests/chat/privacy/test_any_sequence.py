"""Whatever a user does, and whenever the models fail, nothing is lost or revealed on a guess."""

import json
import random
from datetime import timedelta

import pytest

from chat.models import Message
from chat.privacy.erasing import sweeps
from memories.llm import entailment
from memories.llm.connection import Endpoint, ModelError
from memories.models import Memory, Status
from memoryhub import schedules
from tests.scripted import Refuse

STEPS = 35
FRAMES = ["My locker is {}", "My bike lock is {}", "I keep a tortoise called {}"]


class Story:
    """One user's random acts. Each fact has a code of its own, by which it is known anywhere."""

    def __init__(self, owner, model, seed):
        self.owner = owner
        self.model = model
        self.draw = random.Random(seed)
        self.spaces = [None, owner.project("Heron"), owner.project("Crane")]
        self.codes = {}  # by memory
        self.secret = set()  # the codes that were forgotten, or are for local models only
        self.may_go = set()  # the memories and messages that the last act named

    def space(self):
        return self.draw.choice(self.spaces)

    def memory(self, *, but_secret=False):
        rows = Memory.objects.filter(status=Status.ACTIVE).order_by("created_at")
        ids = [pk for pk in map(str, rows.values_list("pk", flat=True)) if pk in self.codes]
        ids = [pk for pk in ids if not (but_secret and self.codes[pk] in self.secret)]
        return self.draw.choice(ids) if ids else None

    def message(self):
        messages = list(Message.objects.filter(space__is_erased=False).order_by("created_at"))
        return self.draw.choice(messages) if messages else None

    def fact(self):
        code = f"K{400 + len(self.codes)}Q"
        return code, self.draw.choice(FRAMES).format(code)

    def save(self):
        code, fact = self.fact()
        self.codes[self.owner.save(fact, project=self.space())] = code

    def remember(self):
        code, fact = self.fact()
        path = f"conversations/{self.owner.chat(project=self.space())}/turns/"
        answer = self.owner.request("POST", path, content=f"Remember that {fact}").json()
        # One that may conflict with a local-only memory is saved, but no model here may answer.
        reply = answer.get("reply", answer)
        self.codes[reply["notices"][0]["memory"]["id"]] = code

    def repeat(self):
        if pk := self.memory(but_secret=True):
            content = Memory.objects.get(pk=pk).content
            self.owner.chat(f"{content}, as you know.", "I see.", project=self.space())

    def ask(self):
        known = Memory.objects.filter(pk=self.memory(but_secret=True)).first()
        answer = f"Yours is {self.codes[str(known.pk)]}." if known else "I cannot tell."
        self.model.script = [self.draw.choice([answer, answer, Refuse(400)])]
        message = self.message()
        goes_on = message and self.draw.random() < 0.5
        chat = message.conversation_id if goes_on else self.owner.chat(project=self.space())
        question = "What are my locker, my bike lock and my tortoise?"
        self.owner.request("POST", f"conversations/{chat}/turns/", content=question)
        self.model.script = []

    def move_a_memory(self):
        if pk := self.memory():
            self.owner.api("POST", "memories/move/", ids=[pk], project=self.space())

    def move_a_chat(self):
        if message := self.message():
            ids = [message.conversation_id]
            self.owner.request("POST", "conversations/move/", ids=ids, project=self.space())

    def branch(self):
        if message := self.message():
            self.owner.request("POST", f"messages/{message.pk}/branch/")

    def settle(self):
        for pair in self.owner.api("GET", "conflicts/")["results"][:1]:
            self.may_go = {pair["older"]["id"]}
            self.owner.api("POST", f"conflicts/{pair['id']}/settle/", keep="newer")

    def undo(self):
        if pk := self.memory():
            self.may_go = {pk}
            self.owner.api("POST", f"memories/{pk}/undo/")

    def forget(self):
        if ids := {self.memory(), self.memory()} - {None}:
            self.may_go = ids
            self.secret |= {self.codes[pk] for pk in ids}
            self.owner.api("POST", "erasures/", kind="memories", ids=sorted(ids))

    def keep_local(self):
        if pk := self.memory():
            self.secret.add(self.codes[pk])
            self.owner.api("PATCH", f"memories/{pk}/", local_only=True)

    def clear(self):
        space = self.space()
        keep_chats = self.draw.random() < 0.5
        for table in [Memory] if keep_chats else [Memory, Message]:
            rows = table.objects.filter(space__project=space)
            self.may_go |= set(map(str, rows.values_list("pk", flat=True)))
        self.owner.api("POST", "erasures/", kind="space", project=space, keep_chats=keep_chats)

    def work(self):
        schedules.run_all()

    def play(self):
        acts = [self.save, self.remember, self.repeat, self.ask] * 3
        acts += [self.move_a_memory, self.move_a_chat, self.branch, self.settle, self.undo]
        acts += [self.forget, self.forget, self.keep_local, self.clear, self.work]
        for act in self.draw.choices(acts, k=STEPS):
            self.model.embeddings_left = self.draw.choice([0, 1, float("inf"), float("inf")])
            self.check(act)

    def check(self, act):
        before = stored()
        secret = set(self.secret)
        self.may_go = set()
        self.model.requests.clear()
        self.model.embedded.clear()
        act()
        assert {pk for pk, _ in before - stored()} <= self.may_go, act.__name__
        prompts = json.dumps(self.model.requests)
        assert {code for code in secret if code in prompts} == set(), act.__name__


def stored():
    memories = Memory.objects.filter(space__is_erased=False, status=Status.ACTIVE, confirmed=True)
    messages = Message.objects.filter(space__is_erased=False)
    rows = [*memories.values_list("pk", "content"), *messages.values_list("pk", "content")]
    return {(str(pk), content) for pk, content in rows}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_only_what_is_named_goes_and_no_secret_reaches_a_prompt(
    owner, capable, settings, monkeypatch, seed
):
    story = Story(owner, capable, seed)

    def supports(server, texts, statement, timeout):
        if story.draw.random() < 0.3:
            raise ModelError("It is away.")
        return [story.draw.uniform(-6, 6) for _ in texts]

    settings.EMBEDDER = Endpoint("a-8", capable.url, local=True)
    settings.ENTAILMENT = settings.EMBEDDER
    monkeypatch.setattr(entailment, "supports", supports)
    monkeypatch.setattr(sweeps, "PATIENCE", timedelta(hours=seed % 2))
    owner.trust_key()
    story.play()
    capable.embeddings_left = float("inf")
    story.check(story.work)
    story.check(story.ask)
