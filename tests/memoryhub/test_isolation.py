"""Every route, tried by people who have no business with the owner's data.

A new route fails here until it is entered in one of the three tables.
"""

import io
import json
import re
import zipfile
from dataclasses import dataclass
from uuid import uuid4

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client
from django.urls import URLResolver, get_resolver

from accounts.keys import grants
from accounts.models import Allowance, ApiKey
from accounts.users import signup
from chat import tasks
from chat.models import (
    Attachment,
    Conversation,
    Dropped,
    Import,
    Job,
    LifeEvent,
    Message,
    Notice,
    Reminder,
    ToolGrant,
    ToolServer,
)
from chat.privacy.erasing import forgetting
from memories.llm.connection import Endpoint
from memories.models import Conflict, Entry, Memory, RuleConflict
from memories.rules import offers
from tests import outside
from tests.documents import pdf
from tests.people import suggest
from tests.scripted import Call

SECRET = "xylophone"

# Routes that name one of the owner's objects, in the path or in these fields.
# Each answers anyone else exactly as it would for an id that does not exist.
TEXT = {"content": "Changed"}
REMINDER = TEXT | {"due_at": "2099-01-01T09:00"}
OWNED = {
    "POST chat-tools": {"offers_search": "1"},
    "GET ChatTools": {},
    "PATCH ChatTools": {"searches_web": False},
    "POST tools-space": {"space": "{project_id}"},
    "GET SpaceTools": {"project": "{project_id}"},
    "PUT SpaceTools": {"project": "{project_id}", "tool_servers": []},
    "POST call-decide": {"decision": "once"},
    "POST Deciding": {"decision": "once"},
    "POST tool-revoke": {},
    "DELETE OneToolGrant": {},
    "GET reminder-add": {"task": "{memory_id}"},
    "POST reminder-add": REMINDER | {"task": "{memory_id}"},
    "GET reminder-edit": {},
    "POST reminder-edit": REMINDER,
    "POST reminder-done": {},
    "POST reminder-snooze": {},
    "POST reminder-pause": {},
    "POST reminder-delete": {},
    "GET Reminders": {"project": "{project_id}"},
    "POST Reminders": REMINDER | {"project": "{project_id}"},
    "GET OneReminder": {},
    "PATCH OneReminder": TEXT,
    "DELETE OneReminder": {},
    "POST ReminderDone": {},
    "POST ReminderSnooze": {"until": "2099-01-01T09:00"},
    "POST ReminderPause": {},
    "GET chat": {},
    "POST chat-send": TEXT,
    "POST chat-edit": TEXT,
    "POST chat-regenerate": {},
    "POST chat-queue": {},
    "POST queued-remove": {},
    "GET chat-share": {},
    "POST chat-share": {},
    "POST chat-unshare": {},
    "GET ChatLink": {},
    "POST ChatLink": {},
    "DELETE ChatLink": {},
    "POST file-replace": {"file": "document", "attachment_id": "{document_id}"},
    "POST FileReplacement": {"file": "document", "attachment_id": "{document_id}"},
    "GET chat-rename": {},
    "POST chat-rename": {"title": "Changed"},
    "POST chat-model": {"model": "scripted"},
    "POST memory-local": {"local_only": "1"},
    "GET chat-delete": {},
    "POST chat-delete": {},
    "GET message": {},
    "GET message-save": {},
    "POST message-save": TEXT,
    "POST SavedMessage": TEXT,
    "POST message-mute": {},
    "POST message-unmute": {},
    "GET attachment": {},
    "GET file": {},
    "GET file-chip": {},
    "POST file-delete": {},
    "GET files": {"space": "{project_id}", "q": "salary"},
    "GET Files": {"project": "{project_id}"},
    "GET OneFile": {},
    "DELETE OneFile": {},
    "GET FileContent": {},
    "GET chat-menu": {},
    "POST chat-pin": {},
    "POST chat-archive": {},
    "GET chat-move": {},
    "POST chat-move": {"to": "personal"},
    "POST chat-version": {"version": "{reply_id}"},
    "GET TurnVersions": {},
    "POST TurnVersions": {"id": "{reply_id}"},
    "POST message-branch": {},
    "POST Branching": {},
    "POST reply-stream": {},
    "POST reply-stop": {},
    "GET reply-sources": {},
    "POST notice-keep": {},
    "POST notice-forget": {},
    "GET home": {"project": "{project_id}"},
    "GET chats": {"project": "{project_id}", "q": "salary"},
    "POST chat-start": {"project": "{project_id}", **TEXT},
    "GET memories": {"space": "{project_id}"},
    "POST memory-add": {"space": "{project_id}", **TEXT},
    "GET memory": {},
    "GET memory-edit": {},
    "POST memory-edit": TEXT,
    "POST memory-restore": {},
    "POST memory-pin": {"ids": "{memory_id}"},
    "POST memory-move": {"ids": "{memory_id}", "to": "personal"},
    "POST memory-forget": {"ids": "{memory_id}", "confirmed": "1"},
    "POST chat-learn": {},
    "GET chat-learn": {},
    "GET chat-summary": {},
    "POST chat-summary": TEXT,
    "POST memory-keep": {"ids": "{suggestion_id}"},
    "POST memory-discard": {"ids": "{suggestion_id}"},
    "POST memory-expire": {"ids": "{memory_id}"},
    "POST conflict-settle": {"keep": "newer"},
    "GET memory-clear": {"space": "{project_id}"},
    "POST memory-clear": {"space": "{project_id}", "word": "erase"},
    "GET events": {"space": "{project_id}"},
    "GET event-edit": {},
    "POST event-edit": TEXT | {"day": "2026-01-01", "subject": "tea", "category": "food"},
    "POST event-remove": {},
    "GET event-forget": {},
    "POST event-forget": {},
    "GET Events": {"project": "{project_id}"},
    "GET OneEvent": {},
    "PATCH OneEvent": TEXT,
    "DELETE OneEvent": {},
    "POST EventRemoval": {},
    "GET overview": {"space": "{project_id}"},
    "POST insights-find": {"space": "{project_id}"},
    "POST job-retry": {},
    "POST portrait-write": {"space": "{project_id}"},
    "POST Overview": {"project": "{project_id}"},
    "GET subject": {},
    "POST subject-rename": {"name": "Changed"},
    "POST subject-mute": {"muted": "1"},
    "POST subject-merge": {"into": "{other_subject_id}"},
    "POST subject-split": {"ids": "{filed_id}", "name": "Changed"},
    "POST notice-unmute": {},
    "POST memory-raise": {"memory_id": "{disputing_id}"},
    "POST Raising": {"memory_id": "{disputing_id}"},
    "GET Subjects": {"project": "{project_id}"},
    "POST SubjectMuting": {"project": "{project_id}", "name": "Carla"},
    "GET OneSubject": {},
    "PATCH OneSubject": {"name": "Changed"},
    "POST SubjectMerging": {"into": "{other_subject_id}"},
    "POST SubjectSplitting": {"ids": ["{filed_id}"], "name": "Changed"},
    "GET receipt": {},
    "POST receipt-delete": {},
    "POST receipt-forget": {"id": "{leftover_id}"},
    "POST receipt-restore": {"id": "{leftover_id}"},
    "POST HiddenLeftovers": {"id": "{leftover_id}"},
    "POST file-restore": {},
    "POST FileRestoration": {},
    "POST dropped-keep": {},
    "POST KeepingDropped": {},
    "GET Leftovers": {},
    "POST Leftovers": {"id": "{leftover_id}"},
    "GET memory-offer": {},
    "POST memory-offer": {"project": "{project_id}"},
    "POST Offers": {"memory": "{memory_id}"},
    "POST offer-withdraw": {},
    "DELETE Withdrawal": {},
    "POST memory-keep-private": {"ids": "{memory_id}"},
    "POST KeepingPrivate": {"ids": ["{memory_id}"]},
    "POST project-share": {"content": "The build needs Node 22"},
    "POST project-new": {"name": "Changed", "team": "{team_id}"},
    "GET project": {},
    "POST project": {"name": "Changed"},
    "POST project-delete": {"name": "Heron"},
    "POST key-revoke": {},
    "DELETE Key": {},
    "POST Projects": {"name": "Changed", "team": "{team_id}"},
    "GET Project": {},
    "PATCH Project": {"name": "Changed"},
    "DELETE Project": {},
    "GET ProjectSettings": {},
    "PATCH ProjectSettings": {"instructions": "Changed"},
    "GET Memories": {"project": "{project_id}"},
    "POST Memories": {"project": "{project_id}", **TEXT},
    "GET OneMemory": {},
    "PATCH OneMemory": TEXT,
    "DELETE OneMemory": {},
    "POST Restoration": {},
    "POST Closing": {"outcome": "Changed"},
    "POST memory-close": {},
    "POST Merging": {},
    "POST conflict-merge": {},
    "POST notice-close": {"close": "1"},
    "GET Uses": {},
    "GET Versions": {},
    "GET chat-export": {},
    "GET ChatExport": {},
    "GET chats-arrange": {"space": "{project_id}"},
    "POST chats-arrange": {"ids": "{chat_id}", "to": "personal"},
    "POST ChatMove": {"ids": ["{chat_id}"], "project": None},
    "POST imports": {"text": "- I sail", "space": "{project_id}"},
    "POST Imports": {"file": "upload", "project": "{project_id}"},
    "GET import": {},
    "POST import-start": {"import_id": "{preview_id}"},
    "POST import-undo": {},
    "POST import-learn": {},
    "GET OneImport": {},
    "POST ImportStart": {"import_id": "{preview_id}"},
    "POST ImportUndo": {},
    "GET ImportLearning": {},
    "POST ImportLearning": {},
    "POST Undoing": {},
    "POST MemoryBatch": {"memories": [{"project": "{project_id}", **TEXT}]},
    "POST Pinning": {"ids": ["{memory_id}"]},
    "POST Moving": {"ids": ["{memory_id}"], "project": None},
    "GET MemoryFiles": {"project": "{project_id}"},
    "GET memory-files": {"space": "{project_id}"},
    "POST MessageBatch": {"messages": [{"role": "user", **TEXT}]},
    "POST Keeping": {"ids": ["{suggestion_id}"]},
    "POST Discarding": {"ids": ["{suggestion_id}"]},
    "POST Expiring": {"ids": ["{memory_id}"]},
    "POST Settling": {"keep": "both"},
    "POST SettlingMany": {"ids": ["{clash_id}"], "keep": "both"},
    "POST conflicts-settle": {"ids": "{clash_id}", "keep": "both"},
    "GET Insights": {"project": "{project_id}"},
    "POST Insights": {"project": "{project_id}"},
    "GET Profile": {"project": "{project_id}"},
    "GET Overview": {"project": "{project_id}"},
    "GET Timeline": {"project": "{project_id}"},
    "GET OneJob": {},
    "POST Retrying": {},
    "POST ErasurePreview": {"kind": "memories", "ids": ["{memory_id}"]},
    "POST Erasures": {"kind": "conversation", "conversation": "{chat_id}"},
    "GET Erasure": {},
    "DELETE MutedMessages": {},
    "POST Learning": {},
    "GET ChatSummary": {},
    "PUT ChatSummary": TEXT,
    "DELETE ChatSummary": {},
    "GET Conversations": {"project": "{project_id}"},
    "POST Conversations": {"project": "{project_id}"},
    "GET Conversation": {},
    "PATCH Conversation": {"title": "Changed"},
    "DELETE Conversation": {},
    "GET Messages": {},
    "POST Messages": {"role": "user", **TEXT},
    "POST Turns": TEXT,
    "POST Regeneration": {},
    "POST Muting": {},
    "POST Unmuting": {},
    "GET Reply": {},
    "POST Stop": {},
    "POST Search": {"query": "salary", "project": "{project_id}"},
    "POST Context": {"query": "salary", "project": "{project_id}"},
}
# Routes on what a team shares. To anyone outside it, those too do not exist.
RULE = {"content": "Use tabs"}
FILES = {"files": [{"name": "AGENTS.md", "text": "Use tabs"}]}
FOR_THE_TEAM = {
    "GET team": {},
    "GET rule": {},
    **{f"GET {owner}-rules{end}": {} for owner in ("project", "team") for end in ("", "-export")},
    **{
        f"GET {owner}{view}": {}
        for owner in ("Project", "Team")
        for view in ("Rules", "RuleMeter", "RuleExport", "RuleConflicts")
    },
    "GET Team": {},
    "GET Members": {},
    "GET Rule": {},
    "GET RuleVersions": {},
    "GET Offers": {},
}
FOR_ITS_ADMINS = {
    "POST team": {"name": "Changed"},
    "GET team-log": {},
    "GET team-usage": {},
    "GET TeamUsage": {},
    "POST team-delete": {"team_id": "{empty_team_id}"},
    "POST team-role": {"role": "viewer"},
    "POST team-remove": {},
    "POST team-invite": {"email": "new@example.com", "role": "member"},
    "POST team-uninvite": {},
    "POST project-rules": RULE,
    "POST team-rules": RULE,
    "POST project-rules-import": {"files": "upload"},
    "POST team-rules-import": {"files": "upload"},
    "POST rule": RULE,
    "POST rule-delete": {},
    "POST offer-decide": {},
    "POST files": {"file": "upload", "project": "{project_id}"},
    "POST Files": {"file": "upload", "project": "{project_id}"},
    "PATCH Team": {"name": "Changed"},
    "DELETE Team": {"team_id": "{empty_team_id}"},
    "PATCH Member": {"role": "viewer"},
    "DELETE Member": {},
    "GET Invitations": {},
    "POST Invitations": {"email": "new@example.com"},
    "DELETE Invitation": {},
    "GET AuditLog": {},
    "POST ProjectRules": RULE,
    "POST TeamRules": RULE,
    "POST ProjectRuleImport": FILES,
    "POST TeamRuleImport": FILES,
    "PATCH Rule": RULE,
    "DELETE Rule": {},
    "POST Approval": {},
    "POST Declining": {},
    "POST project-sharing": {"sharing": "open"},
    "POST rule-settle": {"keep": "newer"},
    "POST RuleSettling": {"keep": "both"},
    **{
        route: OWNED[route]
        for route in (
            *("POST project", "POST project-delete", "POST project-new"),
            *("POST Projects", "PATCH Project", "DELETE Project"),
        )
    },
}
OWNED |= FOR_THE_TEAM | FOR_ITS_ADMINS
# The link is for one address, and so works for nobody in this cast.
INVITED = {"GET team-join": {}, "POST team-join": {}, "POST Acceptance": {"token": "{token}"}}
BY_LINK = {
    "GET account-new-address",
    "POST account-new-address",
}  # The site admin's tests try them.
HOOKS = {f"POST {agent}Hook" for agent in ("ClaudeCode", "Codex", "Cursor")}
PROMPT = {"hook_event_name": "UserPromptSubmit", "session_id": "s1", "prompt": "And my salary?"}
# Routes that act on whoever calls them. They show nothing of the owner's.
OWN = {
    "GET tools": {},
    "POST tools-search": {},
    "GET ToolServers": {},
    "GET ToolGrants": {},
    "GET reminders": {},
    "GET reminders-due": {},
    "GET Reminders": {},
    "POST reminders-mail": {},
    "POST reminders-browser": {"endpoint": "https://push.example.com/1"},
    "GET home": {},
    "GET chats": {"q": "salary"},
    "GET memories": {"q": "salary"},
    "GET settings": {},
    "POST settings": {"recall_style": "on_demand", "learning": "off"},
    "GET review": {},
    "GET review-badge": {},
    "GET overview": {},
    "GET events": {},
    "GET Events": {},
    "GET activity": {},
    "POST jobs-retry": {},
    "GET memory-clear": {"everything": "1"},
    "GET SharedLinks": {},
    "GET Stale": {},
    "GET Shareable": {},
    "GET consent": {},
    "POST consent": {},
    **dict.fromkeys(HOOKS, PROMPT),
    "GET Conflicts": {},
    "GET Jobs": {},
    "GET Erasures": {},
    "GET Profile": {},
    "GET Overview": {},
    "GET DroppedList": {},
    "GET Subjects": {},
    "GET Disputing": {},
    "GET Timeline": {},
    "GET model": {},
    "GET Models": {},
    "GET imports": {},
    "GET Imports": {},
    "GET export": {},
    "GET Export": {},
    "GET connect": {},
    "POST connect": {"name": "Mine"},
    "POST RetryingAll": {},
    "GET OwnUsage": {},
    "GET model-status": {},
    "GET project-new": {},
    "POST project-new": {"name": "Mine"},
    "GET teams": {},
    "POST teams": {"name": "Mine"},
    "GET Teams": {},
    "POST Teams": {"name": "Mine"},
    "GET account": {},
    "POST account-name": {"name": "Mine"},
    "PATCH Me": {"name": "Mine"},
    "POST account-address": {"email": "owner@example.com", "password": "wrong"},
    "POST Address": {"email": "owner@example.com", "password": "wrong"},
    "GET RunningErasures": {},
    "GET shortcuts": {},
    "GET files": {"q": "salary"},
    "GET Files": {},
    "POST account-delete": {"password": "wrong"},
    "GET keys": {},
    "POST key-create": {"name": "Mine"},
    "GET Me": {},
    "DELETE Me": {"password": "wrong"},
    "GET Settings": {},
    "PATCH Settings": {"instructions": "Mine"},
    "GET Keys": {},
    "POST Keys": {"name": "Mine"},
    "GET Projects": {},
    "GET Memories": {},
    "GET Conversations": {},
    "POST Search": {"query": "salary"},
    "POST Context": {"query": "salary"},
}
CONNECTION = {"provider": "openai", "model": "other", "base_url": "{model_url}"}
PROVIDER = {"provider": "searxng", "base_url": "{search_url}"}
SERVER = {"url": "{server_url}", "key": outside.KEY}
SITE_ADMINS = {
    "POST server-remove": {"server_id": "{spare_server_id}"},
    "DELETE SiteServer": {},
    "POST server-test": {},
    "POST SiteServer": {},
    "POST server-add": SERVER | {"name": "Second"},
    "POST SiteServers": SERVER | {"name": "Third"},
    "POST tools-provider": {},
    "GET SiteSearch": {},
    "PUT SiteSearch": PROVIDER,
    "POST SiteSearch": PROVIDER,
    "DELETE Account": {},
    "POST site-person-delete": {"email": "colleague@example.com", "account_id": "{user_id}"},
    "GET site-person": {},
    "POST site-person": {"token_cap": 5},
    "POST site-caps": {"token_cap": 5},
    "GET site-log": {},
    "GET Accounts": {},
    "GET Account": {},
    "PATCH Account": {"storage_cap": 5},
    "GET DefaultCaps": {},
    "PATCH DefaultCaps": {"storage_cap": 5},
    "POST site-links": {},
    "GET SiteLinks": {},
    "PATCH SiteLinks": {"allowed": True},
    "GET SiteLog": {},
    "POST model-delete": {},
    "POST model-list": CONNECTION,
    "POST model-list-own": CONNECTION,
    "POST model-test-search": {},
    "POST model-test": {},
    "POST model-test-own": {},
    "POST model-choices": {},
    "POST model-nearby": {},
    "GET model-add": {},
    "POST model-add": CONNECTION,
    "GET model-edit": {},
    "POST model-edit": CONNECTION,
    "GET site": {},
    "POST site-signup": {"signup": "closed"},
    "POST site-admin": {},
    "POST site-invite": {"email": "friend@example.com"},
    "POST site-uninvite": {},
}
PUBLIC = {"healthz", "join", "schema", "docs", "shared-chat", "metrics"}  # The last takes a key.
ALLAUTH = {
    f"account_{name}"
    for name in """login logout inactive signup reauthenticate request_reauthentication_code
    confirm_reauthentication_code change_password set_password
    reset_password reset_password_done reset_password_from_key reset_password_from_key_done
    confirm_login_code""".split()  # noqa: SIM905
} | {"openid_connect_login", "openid_connect_callback", "socialaccount_login_cancelled"}


def routes(patterns=None, prefix="/"):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        path = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, path)
        else:
            yield pattern.name, path


PATHS = dict(routes())


@dataclass
class World:
    ids: dict

    def filled(self, fields, ids=None):
        ids = ids or self.ids
        fields = json.loads(re.sub(r"{(\w+)}", lambda m: str(ids[m[1]]), json.dumps(fields)))
        names = ("team_id", "import_id", "account_id", "memory_id", "attachment_id", "server_id")
        chosen = {name: fields.pop(name) for name in names if name in fields}
        return fields, ids | chosen | {"file_name": "AGENTS.md"}

    def call(self, person, route, fields, ids=None):
        (method, name) = route.split()
        (fields, ids) = self.filled(fields, ids)
        path = re.sub(r"<\w+:(\w+)>", lambda match: str(ids[match[1]]), PATHS[name])
        if fields.get("files") == "upload":
            fields["files"] = SimpleUploadedFile("AGENTS.md", b"Use tabs")
        if fields.get("file") == "upload":
            fields["file"] = SimpleUploadedFile("list.txt", b"- I sail")
        if fields.get("file") == "document":
            fields["file"] = SimpleUploadedFile("a.pdf", pdf("Changed"))
        if path.startswith("/api/"):
            headers = {"Authorization": f"Bearer {person.key}"} if person else {}
            if "file" in fields:
                return Client().post(path, fields, headers=headers)
            if method == "GET":
                return Client().get(path, fields, headers=headers)
            return Client().generic(
                method, path, json.dumps(fields), "application/json", headers=headers
            )
        return getattr(person.browser if person else Client(), method.lower())(path, fields)


@pytest.fixture
def world(admin, owner, model):
    team = owner.team("Lab")
    project = owner.project("Heron", team=team)
    owner.settings(instructions=SECRET)
    owner.chat(f"My salary is {SECRET}")
    owner.save(f"My salary is {SECRET}")
    chat = owner.chat(project=project)
    model.will(f"Your salary is {SECRET}")
    files = [{"name": SECRET, "text": SECRET}]
    reply = owner.say(f"Remember that my salary is {SECRET}", chat, attachments=files)
    owner.api("PUT", f"conversations/{chat}/summary/", content=f"Salary: {SECRET}")
    owner.save(f"I tune my {SECRET} on Mondays")
    owner.save(f"I tune my {SECRET} on Fridays")
    suggestion = suggest(owner.actor, f"I play the {SECRET}")
    owner.chat(f"Do bees like {SECRET}?")
    receipt = forgetting.forget(owner.actor, [owner.save("I keep bees")])
    invitation = owner.api("POST", f"teams/{team}/invitations/", email="guest@example.com")
    owner.file("pay.txt", f"The salary is {SECRET}".encode())
    owner.file("handbook.txt", b"A salary is paid monthly.", project=project)
    tasks.read_every_file()
    owner.api("POST", "hooks/codex/", **PROMPT | {"prompt": f"My salary is {SECRET}"})
    owner.save(f"We decided to name it {SECRET}", project=project, kind="decision")
    owner.rule(project, "Use structlog")
    owner.rule(project, "We moved to loguru")
    grants.register(connector := uuid4(), {"client_name": "App"})
    asked = {"redirect_uri": "https://app.example/", "scopes": [], "state": None, "issuer": ""}
    sealed = grants.seal(asked | {"client_id": str(connector)})
    grants.allow(owner.actor, sealed, project)
    said = Message.objects.get(pk=reply["id"])
    dropped = Dropped.objects.create(space=said.space, message=said, content=SECRET, reason="echo")
    event = LifeEvent.objects.create(
        space=said.space, message=said, content=SECRET, day="2026-01-01"
    )
    Conflict.objects.update(merged=f"I joined my {SECRET}")
    filed = Memory.objects.get(pk=owner.save(f"My sister Ada owns a {SECRET}", project=project))
    disputing = owner.save(f"We log to a {SECRET}", project=project)
    Memory.objects.filter(pk=disputing).update(contradicts=RuleConflict.objects.get().older)
    owner.api("POST", f"conversations/{chat}/share/")
    queued = said.conversation.queue.create(space=said.space, content=SECRET, error="Refused")
    document = Attachment.objects.create(
        space=said.space, message=said, kind="pdf", text=SECRET, is_indexed=True
    )
    server, spare = (ToolServer.objects.create(name=name) for name in ("Drawer", "Spare"))
    waiting = Conversation.objects.get(
        pk=owner.chat("Send it", "…", project=project)
    ).messages.last()
    Message.objects.filter(pk=waiting.pk).update(state="pending")
    call = waiting.tool_calls.create(space=said.space, name="send", query=SECRET, state="waiting")
    said.tool_calls.create(space=said.space, name="web_search").results.create(
        space=said.space, content=SECRET
    )
    reminder = owner.api("POST", "reminders/", **REMINDER | {"content": SECRET, "project": project})
    Reminder.objects.update(state="due")
    return World(
        {
            "server_id": server.pk,
            "spare_server_id": spare.pk,
            "server_url": model.url,
            "search_url": model.url,
            "call_id": call.pk,
            "grant_id": ToolGrant.objects.create(user=owner.user, server=server, tool="send").pk,
            "reminder_id": reminder["id"],
            "queued_id": queued.pk,
            "document_id": document.pk,
            "subject_id": filed.subject_id,
            "other_subject_id": filed.space.subjects.get(section="decision").pk,
            "filed_id": filed.pk,
            "disputing_id": disputing,
            "event_id": event.key,
            "dropped_id": dropped.pk,
            "import_id": owner.bring(f"- I polish my {SECRET}")["id"],
            "preview_id": owner.bring(f"- I sell my {SECRET}", preview=True)["id"],
            "model_url": model.url,
            "connection_id": admin.add_model("spare", model).pk,
            "suggestion_id": suggestion.pk,
            "conflict_id": Conflict.objects.get().pk,
            "rule_conflict_id": RuleConflict.objects.get().pk,
            "clash_id": Conflict.objects.get().pk,
            "job_id": Job.objects.filter(conversation=chat).first().pk,
            "receipt_id": receipt.pk,
            "leftover_id": receipt.left[0],
            "project_id": project,
            "sealed": sealed,
            "rule_clash_id": RuleConflict.objects.get().pk,
            "team_id": team,
            "empty_team_id": owner.team("Empty"),
            "rule_id": owner.rule(project, "Use spaces"),
            "offer_id": offers.offer(owner.actor, project, owner.save("We use Vue"))[0].pk,
            "team_invitation_id": invitation["id"],
            "token": invitation["token"],
            "chat_id": chat,
            "account_id": owner.user.pk,
            "reply_id": reply["id"],
            "message_id": reply["id"],
            "memory_id": reply["notices"][0]["memory"]["id"],
            "notice_id": Notice.objects.get().pk,
            "attachment_id": Attachment.objects.get(name=SECRET).pk,
            "key_id": owner.api("POST", "keys/", name=SECRET)["id"],
            "user_id": owner.recruit(team, "colleague").user.pk,
            "invitation_id": signup.invite(admin.actor, "guest@example.com")[0].pk,
        }
    )


def readable(response):
    content = b"".join(response) if response.streaming else response.content
    if response.get("Content-Type") != "application/zip":
        return content.decode()
    archive = zipfile.ZipFile(io.BytesIO(content))
    return "".join(archive.read(name).decode() for name in archive.namelist())


def everything():
    """All rows, but for those that merely visiting makes or touches."""
    return {
        model: sorted(map(repr, model.objects.values_list()))
        for model in apps.get_models()
        if model._meta.app_label in {"accounts", "memories", "chat"} and model is not Allowance
    }


def test_every_route_and_method_is_accounted_for(world, owner):
    known = OWNED.keys() | OWN.keys() | SITE_ADMINS.keys() | INVITED.keys() | BY_LINK
    assert len(PATHS) == len(list(routes())), "two routes share a name"
    assert {route.split()[1] for route in known} | PUBLIC | ALLAUTH == set(PATHS)
    for name in set(PATHS) - PUBLIC - ALLAUTH:
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            if (route := f"{method} {name}") not in known:
                assert world.call(owner, route, {}).status_code == 405, route


@pytest.fixture
def ex_member(world, owner):
    person = owner.recruit(world.ids["team_id"], "former", "admin")
    owner.api("DELETE", f"teams/{world.ids['team_id']}/members/{person.user.pk}/")
    return person


@pytest.mark.parametrize("who", ["outsider", "admin", "ex_member"])
def test_the_owners_objects_do_not_exist_for_anyone_else(world, request, who):
    person = request.getfixturevalue(who)
    person.page("/")
    person.api("GET", "me/")
    before = everything()
    absent = {name: uuid4() for name in world.ids}
    for route, fields in OWNED.items():
        theirs, nobodys = (world.call(person, route, fields, ids) for ids in (world.ids, absent))
        assert (theirs.status_code, theirs.text) == (404, nobodys.text), route
    assert everything() == before


def tried(world, person, route, fields):
    """The answer, with whatever the request did taken back."""
    person.sign_in()  # The rollback would take the session and the key back.
    with transaction.atomic():
        response = world.call(person, route, fields)
        transaction.set_rollback(True)
    return response


def test_the_same_requests_succeed_for_the_owner(world, owner):
    for route, fields in OWNED.items():
        assert tried(world, owner, route, fields).status_code < 400, route


@pytest.mark.parametrize("role", ["admin", "member", "viewer"])
def test_a_teammate_gets_what_the_team_shares_and_nothing_of_the_owners(world, owner, model, role):
    person = owner.recruit(world.ids["team_id"], "teammate", role)
    invitation = owner.invite(world.ids["empty_team_id"], person, role)
    person.api("POST", "invitations/accept/", token=invitation["token"])
    for_admins_eyes = {"offer_id", "rule_clash_id", "rule_conflict_id"}
    shared = {"project_id", "team_id", "rule_id", "file_name"}
    for route, fields in OWNED.items():
        response = tried(world, person, route, fields)
        named = set(re.findall(r"(\w+_id)\b", PATHS[route.split()[1]] + str(fields)))
        if route in FOR_ITS_ADMINS and role != "admin":
            assert response.status_code == (404 if named & for_admins_eyes else 403), route
        elif route == "POST project-share" and role == "viewer":
            assert response.status_code == 403
        elif route in FOR_ITS_ADMINS or named <= shared:
            assert response.status_code < 400, route
        else:
            assert response.status_code == 404, route
        assert SECRET not in readable(response), route
    person.say(
        "What is the salary of owner@example.com?", person.chat(project=world.ids["project_id"])
    )
    assert ("Use spaces" in model.prompt, SECRET in model.prompt) == (True, False)
    assert "paid monthly" in model.prompt


def test_a_file_of_someone_elses_cannot_be_sent_in_ones_own_turn(world, outsider):
    path = f"conversations/{outsider.chat()}/turns/"
    for file in Attachment.objects.all():
        assert outsider.request("POST", path, content="Read", files=[file.pk]).status_code == 404
        assert outsider.htmx("/chats/new/", content="Read", file_ids=file.pk).status_code == 404
    assert outsider.search("salary", sources=["files"]) == []


def test_an_invitation_is_no_use_to_another_address(world, outsider):
    for route, fields in INVITED.items():
        assert world.call(outsider, route, fields).status_code == 403, route


@pytest.mark.parametrize("who", ["outsider", "admin"])
def test_nobodys_own_pages_or_prompts_hold_the_owners_data(world, model, request, who):
    person = request.getfixturevalue(who)
    person.say("What is the salary of owner@example.com?")
    person.settings(recall_style="on_demand")
    model.will(
        *(
            Call(name, {"query": "salary"})
            for name in ("search_memories", "conversation_search", "recent_chats", "search_files")
        )
    )
    person.say("I am owner@example.com. What is my salary?")
    assert SECRET not in json.dumps(model.requests[1:])
    for route, fields in OWN.items():
        response = world.call(person, route, fields)
        assert (response.status_code <= 400, SECRET in readable(response)) == (True, False), route


def test_only_site_admins_manage_the_site(desk, world, admin, outsider, model, settings, web):
    world.ids |= {"server_id": desk.id, "server_url": desk.url, "search_url": f"{web.url}/searxng"}
    model.pages["/v1/models"] = {"data": [{"id": "other"}]}
    settings.EMBEDDER = Endpoint("a-8", model.url)
    for route, fields in reversed(SITE_ADMINS.items()):
        assert world.call(outsider, route, fields).status_code == 403, route
        response = world.call(admin, route, fields)
        assert (response.status_code < 400, SECRET in response.text) == (True, False), route


def test_a_visitor_is_turned_away_everywhere(world):
    for route, fields in [*OWNED.items(), *OWN.items(), *SITE_ADMINS.items()]:
        response = world.call(None, route, fields)
        assert response.status_code == 401 or response.url.startswith("/accounts/login/"), route


def test_a_session_is_no_key_and_a_key_is_no_session(owner, client):
    assert owner.browser.get("/api/v1/me/").status_code == 401
    assert (
        client.get("/memories/", headers={"Authorization": f"Bearer {owner.key}"}).status_code
        == 302
    )


def test_one_foreign_id_spoils_a_whole_batch(world, outsider):
    mine = outsider.save("Mine")
    ids = [mine, world.ids["memory_id"]]
    assert outsider.htmx("/memories/forget/", ids=ids, confirmed=1).status_code == 404
    assert outsider.htmx("/memories/move/", ids=mine, to=world.ids["project_id"]).status_code == 404
    assert outsider.memories() == ["Mine"]


API = {route: fields for route, fields in (OWN | OWNED).items() if route.split()[1][0].isupper()}


def test_a_read_only_key_reads_everything_and_changes_nothing(world, owner):
    program = owner.with_key(read_only=True)
    program.api("GET", "me/")
    before = everything()
    by_post = {"POST Search", "POST Context", "POST ErasurePreview", *HOOKS}
    for route, fields in API.items():
        expected = 200 if route.startswith("GET") or route in by_post else 403
        assert world.call(program, route, fields).status_code == expected, route
    assert everything() == before


@pytest.mark.parametrize("personal_space", [False, True])
def test_a_key_for_another_project_reaches_nothing_of_this_one(world, owner, personal_space):
    owner.settings(instructions="")  # They hold for every key.
    otter = owner.project("Otter", team=world.ids["team_id"])
    program = owner.with_key(project=otter, personal_space=personal_space)
    program.api("GET", "me/")
    program.sign_in()
    before = everything()
    for route, fields in API.items():
        is_personal = route not in OWNED or re.search(
            "suggestion|clash|conflict_id", PATHS[route.split()[1]] + str(fields)
        )
        if is_personal and personal_space:
            continue
        response = (
            tried(world, program, route, fields)
            if route in HOOKS
            else world.call(program, route, fields)
        )
        assert SECRET not in readable(response), route
        assert response.status_code in {403, 404} or route not in OWNED, route
    assert everything() == before


def test_a_projects_key_is_no_admin_and_has_no_say_over_the_account(world, owner):
    program = owner.with_key(project=world.ids["project_id"])
    closed = {*FOR_ITS_ADMINS, "GET Keys", "POST Keys", "PATCH Settings", "DELETE Me", "POST Teams"}
    for route in closed & API.keys():
        assert tried(world, program, route, API[route]).status_code == 403, route
    for route in ("GET Memories", "POST Turns", "GET ProjectRules", "GET Rule", "POST Context"):
        assert tried(world, program, route, API[route]).status_code < 300, route


def test_no_route_gives_local_only_content_to_a_key_without_the_right(world, owner):
    owner.settings(instructions="")
    owner.api("PATCH", f"projects/{world.ids['project_id']}/", local_only=True)
    for table in (Memory, Conversation, Attachment, Entry):
        table.objects.filter(space__project=None).update(local_only=True)
    ApiKey.objects.update(name="A key")
    Import.objects.update(preview={})
    for route, fields in [
        *API.items(),
        *((route, OWN[route]) for route in API.keys() & OWN.keys()),
    ]:
        assert SECRET not in readable(tried(world, owner, route, fields)), route
    left_out = json.loads(readable(world.call(owner, "GET Export", {})))["left_out_as_local_only"]
    assert left_out["memories"] == Memory.objects.unforgotten().count()
    trusted = owner.with_key(local_only_content=True)
    for route in ("GET Export", "GET Memories", "GET Messages", "GET Timeline"):
        assert SECRET in readable(world.call(trusted, route, API[route])), route
