"""The hooks of coding agents. Each route takes an event as its agent sends it."""

from dataclasses import replace
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from chat.generation import hooks
from memoryhub.api.base import ProjectResource, Shape
from memoryhub.api.schema import route

DELIVERY = "X-MemoryHub-Event"
LATE = "X-MemoryHub-Late"
# Any other source of a prompt is a timer, a notification or the like.
BY_A_PERSON = {None, "", "user", "sdk"}


def _text_field() -> serializers.CharField:
    return serializers.CharField(
        required=False, allow_blank=True, allow_null=True, trim_whitespace=False
    )


class HookEvent(Shape):
    """Agents add fields as they please, so one that is unknown is no error here."""

    hook_event_name = serializers.CharField()
    session_id = _text_field()
    conversation_id = _text_field()
    agent_id = _text_field()
    prompt_id = _text_field()
    turn_id = _text_field()
    generation_id = _text_field()
    source = _text_field()  # type: ignore[assignment]
    prompt = _text_field()
    last_assistant_message = _text_field()
    text = _text_field()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if not (attrs.get("conversation_id") or attrs.get("session_id")):
            raise serializers.ValidationError({"session_id": ["This field is required."]})
        return attrs


class HookOutput(Shape):
    hookEventName = serializers.CharField()
    additionalContext = serializers.CharField()


class HookAnswer(Shape):
    hookSpecificOutput = HookOutput(required=False)
    additional_context = serializers.CharField(required=False)

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {"continue": serializers.BooleanField(required=False)}


class _Hook(ProjectResource):
    agent: str
    only_reads = True  # A read-only key is given its context, and nothing is recorded.

    @route("Report a hook's event, and get the context for it", HookAnswer, body=HookEvent)
    def post(self, request: Request) -> Response:
        event = self.read(HookEvent)
        name = event["hook_event_name"]
        context = "" if event.get("agent_id") else self._handle(name, event)  # a subagent's
        # Cursor also runs the hooks that were set up for Claude Code, so the event tells the shape.
        if name[0].islower():
            answer: dict[str, Any] = {"continue": True} if name == "beforeSubmitPrompt" else {}
            return Response(answer | ({"additional_context": context} if context else {}))
        output = {"hookEventName": name, "additionalContext": context}
        return Response({"hookSpecificOutput": output} if context else {})

    def _handle(self, name: str, event: dict[str, Any]) -> str:
        session = event.get("conversation_id") or event["session_id"]
        headers = self.request.headers
        ids = [*map(event.get, ["prompt_id", "turn_id", "generation_id"]), headers.get(DELIVERY)]
        told = hooks.Event(
            session, id=next(filter(None, ids), ""), is_late=headers.get(LATE) == "1"
        )
        match name:
            case "SessionStart" | "sessionStart":
                return hooks.start(self.actor, told)
            case "UserPromptSubmit" | "beforeSubmitPrompt" if event.get("source") in BY_A_PERSON:
                return hooks.prompt(self.actor, replace(told, text=event.get("prompt") or ""))
            case "Stop" | "afterAgentResponse":
                text = event.get("last_assistant_message") or event.get("text") or ""
                hooks.answer(self.actor, replace(told, text=text), self.agent)
        return ""


class ClaudeCodeHook(_Hook):
    agent = "Claude Code"


class CodexHook(_Hook):
    agent = "Codex"


class CursorHook(_Hook):
    agent = "Cursor"
