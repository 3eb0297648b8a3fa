"""Events in the shapes that Claude Code and Codex send, and that Cursor publishes."""

import html
import json
import re
import socket
import subprocess

import pytest
from django.utils.html import strip_tags

from chat.agents import injected
from chat.models import Conversation, Message
from memories.views import hook_snippets
from tests.people import run_jobs, tables_holding

LESSON = "The nightly build timed out, and raising the pool size to 20 fixed it."
TABS = "Indent with tabs"


class Agent:
    """Claude Code, whose events Codex shares."""

    route = "claude-code"
    common = {"transcript_path": "/home/a/.claude/t.jsonl", "cwd": "/home/a/heron"}

    def __init__(self, person, session="abc123", **limits):
        self.program = person.with_key(**limits)
        self.session = session

    def send(self, name, **fields):
        event = {"session_id": self.session, "hook_event_name": name, **self.common, **fields}
        answer = self.program.api("POST", f"hooks/{self.route}/", **event)
        if not answer:
            return ""
        output = answer.pop("hookSpecificOutput")
        assert (answer, output.pop("hookEventName"), len(output)) == ({}, name, 1)
        return output["additionalContext"]

    def start(self):
        return self.send("SessionStart", source="startup")

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text, permission_mode="default")

    def stop(self, text):
        assert self.send("Stop", last_assistant_message=text, stop_hook_active=False) == ""


class Codex(Agent):
    route = "codex"
    common = {"transcript_path": None, "cwd": "/heron", "model": "gpt", "turn_id": "1"}


class Cursor(Agent):
    def send(self, name, **fields):
        event = {"conversation_id": self.session, "generation_id": "1", "workspace_roots": ["/h"]}
        answer = self.program.api("POST", "hooks/cursor/", hook_event_name=name, **event, **fields)
        assert answer.get("continue", False) == (name == "beforeSubmitPrompt")
        return answer.get("additional_context", "")

    def start(self):
        return self.send("sessionStart", session_id=self.session, is_background_agent=False)

    def prompt(self, text):
        return self.send("beforeSubmitPrompt", prompt=text, attachments=[])

    def stop(self, text):
        self.send("afterAgentResponse", text=text)
        self.send("stop", status="completed", loop_count=0)


def recorded():
    return list(Message.objects.order_by("created_at").values_list("content", flat=True))


def test_a_lesson_travels_from_one_members_agent_to_anothers(
    real_embedder, owner, member, team, project
):
    first = Agent(member, project=project)
    first.start()
    first.prompt("My daughter is ill, so be quick.")
    first.prompt(LESSON)
    first.stop("Noted: the pool size is now 20.")
    run_jobs()
    (lesson,) = [
        one for one in member.rows("proposed", f"project={project}") if "pool" in one["content"]
    ]
    second = Codex(owner.recruit(team, "other"), project=project)
    assert "pool" not in second.prompt("Why does the nightly build time out?")

    assert "Keep and share" in member.page("/memories/review/")
    member.htmx(f"/memories/{lesson['id']}/offer/", project=project)
    assert "pool" not in second.prompt("The nightly build is red")
    (offer,) = owner.api("GET", f"projects/{project}/offers/")["results"]
    owner.api("POST", f"offers/{offer['id']}/approve/")

    given = second.prompt("Why does the nightly build time out?")
    assert ("raising the pool size to 20" in given, "daughter" in given) == (True, False)
    assert "raising the pool size to 20" in second.start()


@pytest.mark.parametrize("kind", [Agent, Codex, Cursor])
def test_a_session_is_given_its_context_and_becomes_one_chat(owner, project, kind):
    owner.rule(project, TABS)
    owner.save("Renew the certificate", project=project, kind="task")
    owner.save("The cache is Redis", project=project)
    owner.save("I keep bees")
    agent = kind(owner, project=project)
    for context in agent.start(), agent.prompt("Which cache do we use?"):
        assert all(context.count(text) == 1 for text in ("Renew the certificate", "Redis"))
        assert "bees" not in context
    for text in "It is Redis.", "It is Redis.", None:
        agent.stop(text)
    agent.prompt("Thanks")
    kind(owner, "another", project=project).prompt("Hello")
    assert recorded() == ["Which cache do we use?", "It is Redis.", "Thanks", "Hello"]
    assert len(owner.chats(f"project={project}")) == 2
    reply = owner.api("GET", f"replies/{Message.objects.get(role='assistant').pk}/")
    assert {item["layer"] for item in reply["context"]["items"]} == {"rules", "tasks", "memories"}


def test_injected_text_is_never_recorded(owner, project):
    owner.rule(project, TABS)
    agent = Agent(owner, project=project)
    context = agent.start()
    agent.prompt(f"{context}\n<ide_opened_file>secrets.py</ide_opened_file>\nFix the build")
    agent.prompt("<task-notification>\n<result>I live in Zanzibar</result>\n</task-notification>")
    agent.prompt("/compact")
    agent.send("UserPromptSubmit", prompt="I live in Zanzibar", agent_id="explorer-1")
    agent.send("PostToolUse", tool_name="Bash", tool_response={"stdout": "Zanzibar"})
    agent.stop(f"Done.\n{context}")
    assert recorded() == ["Fix the build", "Done."]


@pytest.mark.parametrize(
    ("prompt", "words"),
    [
        ("<user_query>\nFix it\n</user_query>", "Fix it"),
        ("<task>Fix it</task>\nand test it", "Fix it\n\nand test it"),
        ("[SYSTEM NOTIFICATION - NOT USER INPUT]\nI always deploy from canary.", ""),
        (
            "# Context from my IDE setup:\n\n## Active selection:\nI am vegan\n"
            "## My request for Codex:\nRemember that we use Vue",
            "Remember that we use Vue",
        ),
        ("<some-new-notice>\nNot theirs\n</some-new-notice>", ""),
        ("Fix it\n<system-reminder>\nCut off", "Fix it"),
        ("What is a <system-reminder> tag?", "What is a <system-reminder> tag?"),
        ("Style <my-button>Go</my-button>", "Style <my-button>Go</my-button>"),
    ],
)
def test_the_users_words_are_told_from_an_agents(prompt, words):
    assert injected.users_words(prompt) == words


def test_remember_is_carried_out_and_forgetting_reaches_the_agents_answer(owner):
    agent = Agent(owner)
    assert "has saved this" in agent.prompt("Remember that my locker is K417Q")
    (memory,) = owner.rows()
    agent.prompt("Which one was it?")
    owner.api("DELETE", f"memories/{memory['id']}/")
    agent.stop("It is the one you told me.")
    assert Message.objects.get(role="assistant").muted
    assert tables_holding("K417Q") == {"chat_message"}
    assert "K417Q" not in Agent(owner, "next").start()


def test_a_read_only_key_is_given_context_and_records_nothing(owner):
    owner.save("I keep bees")
    agent = Agent(owner, read_only=True)
    assert "bees" in agent.prompt("Remember that I keep wasps")
    agent.stop("No.")
    assert (Conversation.objects.count(), owner.memories()) == (0, ["I keep bees"])


def test_the_switches_and_local_only_hold(owner):
    owner.save("Pay the 91500 zlotys", kind="task", local_only=True)
    owner.save("Renew the certificate", kind="task")
    assert ("91500" in (context := Agent(owner).start()), "Renew" in context) == (False, True)
    owner.settings(recall_style="when_asked")
    assert Agent(owner).start() == Agent(owner).prompt("Fix the build") == ""


def test_the_context_keeps_to_the_agents_limit_and_a_long_prompt_is_cut(owner, project):
    for n in range(6):
        owner.rule(project, f"Rule {n}:" + " " * 3000 + "end")
    agent = Agent(owner, project=project)
    assert 0 < len(agent.start()) < 10_000
    assert 0 < len(agent.prompt("word " * 30_000)) < 10_000
    assert len(recorded()[0]) == 100_000


@pytest.mark.parametrize("source", ["system", "loop_wakeup", "schedule_wakeup", "poll_event"])
def test_a_wake_up_is_never_the_users(owner, source):
    Agent(owner).send("UserPromptSubmit", prompt="Remember that I am vegan", source=source)
    assert (recorded(), owner.memories()) == ([], [])


def test_what_to_do_in_this_task_is_no_memory(owner):
    agent = Agent(owner)
    agent.prompt("Remember to run the tests before you finish")
    agent.prompt("Remember, run the tests before you finish")
    owner.settings(learning="automatic")
    run_jobs()
    assert (owner.memories(), owner.suggested()) == ([], [])
    agent.prompt("Remember to always run the linter")
    assert len(owner.memories()) == 1


@pytest.mark.parametrize(
    ("report", "lessons"),
    [
        ("## Root cause\n\nThe fixture loader caches the old schema between runs.", 1),
        ("The root cause is that `find_user` looks up the address with its capitals.", 1),
        ("Next I will find the root cause of the flaky export test in the loader.", 0),
        ("Your insomnia was caused by the dose of lithium that notes.md mentions.", 0),
    ],
)
def test_a_cause_is_a_lesson_if_it_was_found_and_is_of_the_project(owner, report, lessons):
    agent = Agent(owner)
    agent.prompt("Why?")
    agent.stop(report)
    run_jobs()
    assert len(owner.suggested()) == lessons


def test_each_rule_is_given_once_a_session_and_again_when_they_change(owner, project):
    rules = [owner.rule(project, f"Rule {n:02}: " + "keep it so. " * 48) for n in range(14)]
    agent = Agent(owner, project=project)
    assert (agent.start().count("- Rule"), agent.prompt("Go").count("- Rule")) == (14, 0)
    owner.rule(project, TABS)
    assert (TABS in agent.prompt("On"), TABS in agent.prompt("Further")) == (True, False)
    owner.api("DELETE", f"rules/{rules[0]}/")
    again = agent.prompt("Further still")
    assert ("no longer hold" in again, again.count("- Rule")) == (True, 13)


def test_rules_that_have_no_room_are_named_and_follow(owner, project):
    for n in range(20):
        owner.rule(project, f"Rule {n:02}: " + "keep it so. " * 48)
    agent = Agent(owner, project=project)
    first, second = agent.start(), agent.prompt("Go")
    assert ("“Rule 19:" in first, len(first) < 10_000) == (True, True)
    assert sorted(re.findall(r"- Rule (\d+)", first + second)) == [f"{n:02}" for n in range(20)]


def test_a_stop_that_is_tried_again_late_is_not_doubled(owner):
    agent = Agent(owner)
    for turn, answer in [("1", "Done."), ("2", "Done."), ("1", "Done.")]:
        agent.send("UserPromptSubmit", prompt=f"Do step {turn}", prompt_id=turn)
        agent.send("Stop", last_assistant_message=answer, prompt_id=turn)
    assert recorded() == ["Do step 1", "Done.", "Do step 2", "Done."]


def test_an_agents_finding_is_offered_and_says_nothing_of_the_user(owner, project, capable):
    owner.settings(learning="automatic")
    agent = Agent(owner, project=project)
    agent.prompt("Why are payouts doubled?")
    agent.stop("Redis redelivers a task after its visibility timeout. You are vegan, I see.")
    agent.prompt("ok, file it")
    agent.stop("Filed as PAY-412.")
    lesson = "Payouts were doubled as Redis redelivers a task after its timeout (PAY-412)."
    notes = [
        {"content": lesson, "turn": 2, "kind": "experience"},
        {"content": "I am vegan", "turn": 2, "kind": "fact"},
    ]
    capable.will(json.dumps({"memories": notes, "summary": "Payouts."}))
    run_jobs()
    assert owner.memories(f"project={project}") == []
    assert owner.memories(f"project={project}&status=proposed") == [lesson]


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))


def install(script):
    subprocess.run(["sh"], input=script, text=True, check=True)


def run_hook(snippet, event):
    (hook,) = json.loads(snippet)["hooks"][event["hook_event_name"]]
    command = hook.get("hooks", [hook])[0]["command"]
    done = subprocess.run(
        ["sh", "-c", command], input=json.dumps(event), capture_output=True, text=True, check=True
    )
    assert done.stderr == ""
    return json.loads(done.stdout)


EVENTS = [
    {"hook_event_name": "UserPromptSubmit", "session_id": "1", "prompt": "修复构建"},
    {"hook_event_name": "beforeSubmitPrompt", "conversation_id": "2", "prompt": "修复构建"},
]


def test_the_connect_page_fills_in_a_key_for_the_chosen_project(site, owner, project, home):
    owner.rule(project, TABS)
    form = {"name": "Laptop", "project": project}
    page = owner.browser.post("/settings/connect/", form, headers={"Host": site[7:]}).text
    blocks = [html.unescape(strip_tags(one)) for one in re.findall("<pre.*?</pre>", page, re.S)]
    script, claude, cursor, codex = blocks[:4]
    install(script)
    other = EVENTS[0] | {"session_id": "3"}
    for snippet, event in (claude, EVENTS[0]), (codex, other), (cursor, EVENTS[1]):
        assert TABS in str(run_hook(snippet, event))
        assert "mh_" not in snippet  # It would show among the machine's processes.
    assert list(owner.chats(f"project={project}")) == ["修复构建"]
    subprocess.run(["sh", "-c", blocks[-1]], check=True, capture_output=True)
    assert owner.memories(f"project={project}") == ["I prefer metric units"]


def test_a_hook_tells_the_user_and_loses_no_turn_while_the_site_is_away(site, owner, home):
    def set_up(address, key=owner.key):
        snippets = hook_snippets.for_each_agent(address, key, "all")
        install(snippets["install"])
        return snippets["codex"]

    stop = {"hook_event_name": "Stop", "session_id": "1", "last_assistant_message": "Done."}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        snippet = set_up(f"http://127.0.0.1:{closed.getsockname()[1]}")
        for event in (EVENTS[0], stop):
            assert "did not answer" in run_hook(snippet, event)["systemMessage"]
    run_hook(set_up(site, owner.with_key().key), EVENTS[0] | {"prompt": "Thanks"})
    assert recorded() == ["修复构建", "Done.", "Thanks"]


def test_a_hook_tells_the_user_that_its_key_is_refused(site, home):
    snippets = hook_snippets.for_each_agent(site, "revoked", "all")
    install(snippets["install"])
    assert "refused its key" in run_hook(snippets["codex"], EVENTS[0])["systemMessage"]
    assert run_hook(snippets["cursor"], EVENTS[1])["continue"]
