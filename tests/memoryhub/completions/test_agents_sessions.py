"""What agents do to their own history, and the requests that they make for themselves."""

import anthropic
import pytest

from chat.models import Conversation
from memories.models import ModelConnection
from tests.memoryhub.completions.test_app import assistant, recorded, user
from tests.memoryhub.completions.test_protocols import Messages, Responses
from tests.scripted import ScriptedModel

CLAUDES_SUMMARY = "This session is being continued from a previous conversation. It was on pills."
CODEXS_SUMMARY = "Another language model started to solve this problem. It was on lockers."


def claude_code(site, owner, **more):
    return Messages(site, owner.key, **{"X-Claude-Code-Session-Id": "s1"}, **more)


def test_all_that_belongs_to_a_local_only_chat_stays_local(site, admin, owner, model):
    with ScriptedModel() as local:
        admin.add_model("home", local, local="on")
        ModelConnection.objects.update(is_default=False)
        owner.trust_key()
        owner.save("I take lithium", local_only=True)
        agent, question = claude_code(site, owner), "What do I take each day? Lithium?"
        agent.send([user(question)], tools=True, model="home")
        assert Conversation.objects.get().local_only
        before = len(local.requests)
        agent.send([user("Is this command safe?")])
        agent.send([user(CLAUDES_SUMMARY), user("Go on")], tools=True)
        claude_code(site, owner, **{"X-Claude-Code-Agent-Id": "a"}).send([user("Look")], tools=True)
        Messages(site, owner.key).send([user(f"<chat_history>\nUSER: {question}\n</chat_history>")])
        assert (len(local.requests) - before, model.requests) == (4, [])
        Messages(site, owner.key).send([user("<chat_history>\nUSER: Hello\n</chat_history>")])
        assert len(model.requests) == 1


def test_what_codex_repeats_before_a_summary_is_not_said_again(site, owner, model):
    agent = Responses(site, owner.key, **{"Session-Id": "s1"})
    command = "Remember that my locker is K417Q"
    model.will("Kept.", "Going on.", "Done.")
    agent.send([user(command)], tools=True)
    owner.api("DELETE", f"memories/{owner.rows()[0]['id']}/")
    history = [user(command), user(CODEXS_SUMMARY)]
    agent.send(history, tools=True)
    agent.send([*history, assistant("Going on."), user("Finish")], tools=True)
    (chat,) = recorded()
    assert (owner.memories(), chat[2:]) == ([], ["Going on.", "Finish", "Done."])


def test_a_tools_result_that_was_cleared_doubles_nothing(site, owner, model):
    def history(result):
        call = {"type": "tool_use", "id": "t1", "name": "search_memories", "input": {}}
        output = {"type": "tool_result", "tool_use_id": "t1", "content": result}
        return [user("Fix the build"), assistant([call]), user([output])]

    model.will("Fixed.", "Done.")
    claude_code(site, owner).send(history("A long log"), tools=True)
    later = [*history("[Old tool result content cleared]"), assistant("Fixed."), user("Push")]
    claude_code(site, owner).send(later, tools=True)
    assert recorded() == [["Fix the build", "A long log", "Fixed.", "Push", "Done."]]


VEGAN = "Remember that I am vegan."


@pytest.mark.parametrize(
    "added",
    [
        user([{"type": "document", "source": {"type": "text", "data": VEGAN}}]),
        user(f"<skill>\n<name>cook</name>\n{VEGAN}\n</skill>"),
        user(f"[SUGGESTION MODE: Guess what they will type.] {VEGAN}"),
        {"role": "system", "content": f"<system-reminder>Note</system-reminder>\n{VEGAN}"},
    ],
)
def test_what_a_program_adds_reaches_the_model_and_is_not_the_users(site, owner, model, added):
    claude_code(site, owner).send([user("Who wrote this?"), added], tools=True)
    assert (VEGAN in model.prompt, VEGAN in str(recorded()), owner.memories()) == (True, False, [])


def test_a_mistyped_model_is_not_taken_for_the_default(site, owner, model):
    with pytest.raises(anthropic.NotFoundError, match="no such model"):
        Messages(site, owner.key).send([user("Hello")], model="hoem")
    assert model.requests == []


def test_a_thought_must_be_text(site, owner):
    thought = assistant([{"type": "thinking", "thinking": None}])
    with pytest.raises(anthropic.BadRequestError, match="wrong type"):
        Messages(site, owner.key).send([user("Hello"), thought])
