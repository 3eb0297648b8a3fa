"""Finds the texts that may state a fact, by words and by meaning. It decides nothing about them."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from accounts.common.phrases import Phrase
from chat.models import Conversation, Message, Reminder, Role, Summary
from chat.privacy import file_passages
from chat.privacy.finding import records
from chat.privacy.finding.restatements import Fact, with_forms, with_openings
from memories.audience import OWNER, confined
from memories.language.disclosure import Statement, Verdict, is_personal, questions_answered
from memories.llm.connection import ModelError
from memories.models import Entry, Memory, Source
from memories.search import likeness
from memories.search.embedder import has_embedder
from memories.search.engine import Hit, Search
from memories.search.lookups import Scope
from memories.search.ranking import Weights

# So many texts that lack a fact's words are taken for their meaning.
NEAREST_OF_THE_USERS = 120
LIKE_THOSE_THAT_STATE_IT = 80
NEAREST_REPLIES = 6
MOST_EXAMPLES = 8
NEAREST_OTHERS = 4  # memories, and as many summaries
MOST_PASSED_OVER = 300  # hits that were found by their words already
BY_MEANING = Weights(meaning=1)
AWAY = Phrase("search.away", "The search model did not answer.")

_THE_USER = re.compile(r"\bthe user(?:'s)?\b|^user\b|用户", re.IGNORECASE | re.MULTILINE)
_AS_ONESELF = {"you are": "I am", "you're": "I'm", "your": "my", "you": "I", "你": "我", "您": "我"}
_YOU = re.compile(r"\byou(?: are|['’]re|r)?\b|[你您]", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    id: str  # see `findings`
    text: str  # as its user would put it
    by_words: Verdict
    space_id: int
    is_a_message: bool = False
    is_shown_it: bool = False  # It is a reply that was given the fact, and speaks of it as "your".
    is_the_users_call: bool = False  # They saved or named it themself, so it is only ever listed.


@dataclass(frozen=True)
class Found:
    candidates: list[Candidate]  # the likeliest first
    by_meaning: bool
    failure: ModelError | None = None  # of the embedder
    has_more: bool = False  # The user has messages that are not among them.


def search(fact: Fact, spaces: Sequence[int]) -> Found:
    statement = fact.statement
    found = {
        one.id: one
        for one in [
            *_messages(statement, spaces),
            *_unindexed(statement, spaces),
            *_passages(statement, spaces),
            *_others(fact, spaces),
        ]
    }
    found |= {one.id: one for one in _replies(fact, spaces, list(found.values()))}
    by_words = sorted(found.values(), key=lambda one: -one.by_words)
    with confined(fact.is_confined):
        if not has_embedder():
            return Found(by_words, by_meaning=False)
        engine = Search(statement.text, spaces, timezone.now(), in_files=True)
        if engine.query.meaning is None:
            return Found(by_words, by_meaning=False, failure=ModelError(AWAY))
        try:
            own = _most_like([statement.text], spaces, NEAREST_OF_THE_USERS, by_words)
        except ModelError as failure:
            return Found(by_words, by_meaning=False, failure=failure)
        nearest = [*own, *_nearest_others(engine, fact, spaces, found.keys())]
        has_more = len(own) == NEAREST_OF_THE_USERS
        return Found([*by_words, *nearest], by_meaning=True, has_more=has_more)


def like(
    fact: Fact, stating: Sequence[Candidate], spaces: Sequence[int], known: Iterable[Candidate]
) -> list[Candidate]:
    """Find more messages, by their likeness to the texts that were found to state the fact."""
    examples = [fact.statement.text, *(one.text for one in stating[:MOST_EXAMPLES])]
    # A text's own mark is not known here, so it goes only to an embedder on this machine.
    with confined(True):
        if has_embedder():
            return _most_like(examples, spaces, LIKE_THOSE_THAT_STATE_IT, known)
    with confined(fact.is_confined):
        return _most_like(examples[:1], spaces, LIKE_THOSE_THAT_STATE_IT, known)


def _most_like(
    examples: Sequence[str], spaces: Sequence[int], limit: int, known: Iterable[Candidate]
) -> list[Candidate]:
    besides = [UUID(one.id) for one in known if one.is_a_message]
    entries = likeness.most_like(examples, spaces, limit, besides)
    return [_of_an_entry(*pair, Verdict.NO) for pair in _with_the_turn_before(entries)]


def _messages(statement: Statement, spaces: Sequence[int]) -> Iterator[Candidate]:
    entries = [one for one in with_forms(statement, spaces) if statement.could_be_in(one.text)]
    for entry, before in _with_the_turn_before(entries):
        if verdict := statement.verdict(entry.text, before):
            yield _of_an_entry(entry, before, verdict)


def _replies(fact: Fact, spaces: Sequence[int], found: list[Candidate]) -> Iterator[Candidate]:
    """Find the replies that were given the fact, and so need fewer words to give it away."""
    statement = fact.statement
    likely = [UUID(one.id) for one in found if one.is_a_message and one.by_words == Verdict.LIKELY]
    told = {*likely, *records.sources_of([fact], spaces)}
    given = records.replies_given(records.memory_ids([fact]), told).values("pk")
    entries = with_openings(statement.openings | statement.allusions, spaces).filter(ref__in=given)
    for entry, before in _with_the_turn_before(list(entries)):
        if verdict := statement.verdict(entry.text, before, was_given=True):
            is_shown_it = statement.is_alluded_to_in(entry.text)
            yield replace(_of_an_entry(entry, before, verdict), is_shown_it=is_shown_it)


def _with_the_turn_before(entries: Collection[Entry]) -> list[tuple[Entry, str]]:
    earlier = Entry.objects.filter(id__in=[entry.id - 1 for entry in entries])
    texts = dict(earlier.values_list("id", "text"))
    return [(entry, texts.get(entry.id - 1, "")) for entry in entries]


def _of_an_entry(entry: Entry, before: str, verdict: Verdict) -> Candidate:
    asked = " ".join(questions_answered(entry.text, before))
    if entry.by_user:
        text = f"{_as_oneself(asked)} {entry.text}"
    else:
        text = f"{asked} {_as_oneself(entry.text)}"
    return Candidate(str(entry.ref), text.strip(), verdict, entry.space_id, is_a_message=True)


def _as_oneself(reply: str) -> str:
    return _YOU.sub(lambda you: _AS_ONESELF[you[0].lower().replace("’", "'")], reply)


def _having(statement: Statement, *fields: str) -> Q:
    condition = Q(pk__in=[])
    for field in fields:
        for opening in statement.openings:
            condition |= Q(**{f"{field}__icontains": opening})
    return condition


def _unindexed(statement: Statement, spaces: Sequence[int]) -> Iterator[Candidate]:
    """Find the messages that no search does: replaced ones, and those of temporary chats."""
    messages = Message.objects.unhidden().filter(_having(statement, "content"), space__in=spaces)
    for message in messages.filter(Q(replaced=True) | Q(conversation__temporary=True)):
        if verdict := statement.verdict(message.content):
            text = message.content if message.role == Role.USER else _as_oneself(message.content)
            yield Candidate(str(message.pk), text, verdict, message.space_id, is_a_message=True)


def _passages(statement: Statement, spaces: Sequence[int]) -> Iterator[Candidate]:
    """Find files' sentences and names. One that does not speak of the user is theirs to judge."""
    for file in file_passages.files_in(spaces).filter(_having(statement, "text", "name")):
        if statement.has_value(words := re.sub(r"[\W_]+", " ", file.name)):
            yield Candidate(
                str(file.pk), words, Verdict.POSSIBLE, file.space_id, is_the_users_call=True
            )
        for passage in file_passages.passages_of(file):
            if verdict := statement.verdict(passage.text):
                is_of_others = not (
                    is_personal(passage.text) or statement.has_every_word(passage.text)
                )
                text = _as_oneself(passage.text)
                yield Candidate(
                    passage.pk, text, verdict, file.space_id, is_the_users_call=is_of_others
                )


def _others(fact: Fact, spaces: Sequence[int]) -> Iterator[Candidate]:
    statement = fact.statement
    own = Q(space__in=spaces)
    memories = Memory.objects.filter(own, _having(statement, "content")).unforgotten()
    summaries = Summary.objects.filter(
        own, _having(statement, "title", "content", "hidden_content")
    )
    named = Conversation.objects.filter(own, Q(title_chosen=True) | ~Q(hidden_title=""))
    named = named.filter(_having(statement, "title", "hidden_title"))
    reminders = Reminder.objects.filter(own, _having(statement, "content"))
    others = memories.exclude(pk__in=records.memory_ids([fact]))
    for thing in [*others, *summaries, *named, *reminders]:
        candidate = _of_a_thing(statement, thing)
        if candidate.by_words:
            yield candidate


def _of_a_thing(
    statement: Statement, thing: Memory | Summary | Conversation | Reminder
) -> Candidate:
    if isinstance(thing, Memory | Reminder):
        text = thing.content
    elif isinstance(thing, Summary):
        text = _THE_USER.sub("I", f"{thing.title}\n{thing.content or thing.hidden_content}").strip()
    else:
        text = thing.chosen_title
    verdict = statement.verdict(text, was_given=isinstance(thing, Conversation | Reminder))
    is_saved = isinstance(thing, Memory) and thing.confirmed
    return Candidate(str(thing.pk), text, verdict, thing.space_id, is_the_users_call=is_saved)


def _nearest_others(
    engine: Search, fact: Fact, spaces: Sequence[int], known: Collection[str]
) -> list[Candidate]:
    def hits(source: Source, wanted: int) -> list[Hit]:
        limit = 2 * wanted + min(len(known), MOST_PASSED_OVER)
        run = engine.run(
            Scope(spaces, source, OWNER), limit, only_related=False, weights=BY_MEANING
        )
        return [hit for hit in run if str(hit.ref) not in known and hit.ref != fact.memory_id]

    said = hits(Source.MESSAGE, NEAREST_OF_THE_USERS)
    refs = [hit.ref for hit in said if not hit.by_user][:NEAREST_REPLIES]
    entries = sorted(Entry.objects.filter(ref__in=refs), key=lambda entry: refs.index(entry.ref))
    found = [_of_an_entry(*pair, Verdict.NO) for pair in _with_the_turn_before(entries)]
    memories, summaries = (
        [hit.ref for hit in hits(source, NEAREST_OTHERS)[:NEAREST_OTHERS]]
        for source in (Source.MEMORY, Source.SUMMARY)
    )
    things = [*Memory.objects.filter(pk__in=memories), *Summary.objects.filter(pk__in=summaries)]
    return found + [_of_a_thing(fact.statement, thing) for thing in things]
