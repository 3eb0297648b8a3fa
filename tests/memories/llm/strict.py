"""Stand-ins for the providers. Each refuses what its provider's documentation says it refuses.

Given tools, each reasons, calls `search_memories`, and answers once it has the result.
"""

import json
from urllib.parse import parse_qs, urlsplit

from tests.scripted import Call, Handler, ScriptedModel, chunk, tool_call

KEY = "sk-right"
ANSWER = "Your dog is Biscuit."
THOUGHT = "I should look that up."
CALL = Call("search_memories", {"query": "dog"})
COMMON = {"model", "messages", "stream", "stream_options", "tools", "tool_choice"}


class RefusedError(Exception):
    def __init__(self, message, status=400):
        super().__init__(message)
        self.status = status


def require(condition, message, status=400):
    if not condition:
        raise RefusedError(message, status)


def only(body, allowed):
    require(body.keys() <= allowed, f"Unknown parameters: {sorted(body.keys() - allowed)}")


def data(**event):
    return f"event: {event['type']}\ndata: {json.dumps(event)}"


def with_usage(line, read, written):
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return "data: " + json.dumps(json.loads(line[6:]) | {"usage": usage})


class Provider(Handler):
    """OpenAI's Chat Completions, as the plainest server speaks it."""

    prefix = "/v1"
    fields = COMMON | {"max_tokens"}
    reasoning_field = ""

    @classmethod
    def server(cls):
        server = ScriptedModel()
        server.RequestHandlerClass = cls
        server.url = server.url.removesuffix("/v1") + cls.prefix
        return server

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(body | {"headers": dict(self.headers), "path": self.path})
        try:
            self.check_key()
            lines = self.route(urlsplit(self.path).path, body)
        except RefusedError as refusal:
            return self.send_json(refusal.status, self.error(str(refusal)))
        payload = self.framed(lines).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(payload)))
        self.end_headers()
        return self.wfile.write(payload)

    def framed(self, lines):
        return "".join(f"{line}\n\n" for line in lines)

    def error(self, message):
        return {"error": {"message": message}}

    def check_key(self):
        given = self.headers["Authorization"]
        require(given == f"Bearer {KEY}", f"Incorrect API key provided: {given}", 401)

    def route(self, path, body):
        require(path == f"{self.prefix}/chat/completions", "Not found", 404)
        only(body, self.fields)
        messages = body["messages"]
        called = {call["id"] for one in messages for call in one.get("tool_calls") or []}
        answered = {one["tool_call_id"] for one in messages if one["role"] == "tool"}
        require(called == answered, "Each tool call needs its result.")
        require(all(one["role"] != "developer" for one in messages), "Unknown role.")
        self.check(body)
        lines = []
        if self.reasoning_field:
            lines.append(chunk(**{self.reasoning_field: THOUGHT}))
        if body.get("tools") and not answered:
            lines += [chunk(tool_calls=[self.call()]), chunk("tool_calls")]
        else:
            lines += [chunk(content=ANSWER[:9]), chunk(content=ANSWER[9:]), chunk("stop")]
        return [*self.counted(lines), "data: [DONE]"]

    def check(self, body):
        """Refuse whatever else this provider does."""

    def call(self):
        return tool_call(CALL)

    def counted(self, lines):
        return [*lines[:-1], with_usage(lines[-1], 1000, 10)]


def calling(body):
    return [message for message in body["messages"] if message.get("tool_calls")]


class Ollama(Provider):
    """Its own protocol, in which a prompt that is too long is cut unless `truncate` is false."""

    fields = {"model", "messages", "stream", "tools", "format", "think", "options"}

    def error(self, message):
        return {"error": message}

    def framed(self, lines):
        return "".join(f"{line}\n" for line in lines)

    def route(self, path, body):
        require(path == "/api/chat", "404 page not found", 404)
        only(body, self.fields | {"truncate", "shift"})
        require(body["truncate"] is False, "This would be cut in silence.", 500)
        size = len(json.dumps([body["messages"], body.get("tools")])) / 4
        require(size <= body["options"]["num_ctx"], "the input length exceeds the context length")
        for message in body["messages"]:
            require(isinstance(message["content"], str), "cannot unmarshal content")
            for call in message.get("tool_calls", []):
                require(
                    isinstance(call["function"]["arguments"], dict), "cannot unmarshal arguments"
                )
        answered = [one["tool_name"] for one in body["messages"] if one["role"] == "tool"]
        said = [{"content": ANSWER[:9]}, {"content": ANSWER[9:]}]
        if body.get("tools") and not answered:
            said = [
                {"tool_calls": [{"function": {"name": CALL.name, "arguments": CALL.arguments}}]}
            ]
        news = [{"message": {"content": "", **one}} for one in [{"thinking": THOUGHT}, *said, {}]]
        news[-1] |= {
            "done": True,
            "done_reason": "stop",
            "prompt_eval_count": 1000,
            "eval_count": 10,
        }
        return list(map(json.dumps, news))


class LMStudio(Provider):
    reasoning_field = "reasoning_content"

    def check(self, body):
        require(isinstance(body.get("tool_choice", ""), str), "Invalid tool_choice type: 'object'")
        for tool in body.get("tools", []):
            require("properties" in tool["function"]["parameters"], "properties: Required")

    def error(self, message):
        return {"error": message}


class DeepSeek(Provider):
    prefix = ""
    reasoning_field = "reasoning_content"

    def check(self, body):
        for message in calling(body):
            require(
                message.get("reasoning_content") == THOUGHT,
                "The `reasoning_content` in the thinking mode must be passed back to the API.",
            )


class DashScope(Provider):
    prefix = "/compatible-mode/v1"
    reasoning_field = "reasoning_content"

    def check(self, body):
        require(body["stream"], "This model only supports stream mode.")
        roles = [message["role"] for message in body["messages"]]
        require("system" not in roles[1:], "The system message must come first.")
        require(body.get("tool_choice") != "required", "Not supported in thinking mode.")


class Gemini(Provider):
    prefix = "/v1beta/openai"
    signature = {"google": {"thought_signature": "signed"}}

    def error(self, message):
        return [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}]

    def check_key(self):
        is_right = self.headers["Authorization"] == f"Bearer {KEY}"
        require(is_right, "API key not valid. Please pass a valid API key.")

    def check(self, body):
        for message in calling(body):
            require(
                message["tool_calls"][0].get("extra_content") == self.signature,
                "Function call is missing a thought_signature in functionCall parts.",
            )

    def call(self):
        return tool_call(CALL) | {"extra_content": self.signature}

    def counted(self, lines):
        return [with_usage(line, 1000, 10) for line in lines]


class OpenRouter(Provider):
    prefix = "/api/v1"
    fields = Provider.fields | {"usage", "reasoning"}
    reasoning_field = "reasoning"

    def check(self, body):
        marks = json.dumps(body).count("cache_control")
        require(marks <= 4, "A maximum of 4 blocks with cache_control may be provided.")

    def counted(self, lines):
        named = [json.loads(line[6:]) | {"provider": "Anthropic"} for line in lines]
        lines = [f"data: {json.dumps(event)}" for event in named]
        return [": OPENROUTER PROCESSING", *super().counted(lines)]


class OpenAI(Provider):
    """Its current models reason, and so take tools only through the Responses API."""

    fields = COMMON | {"max_completion_tokens"}
    responses_fields = {"model", "input", "instructions", "stream", "store", "include", "reasoning"}
    options = {"tools", "tool_choice", "max_output_tokens", "prompt_cache_options"}

    def check(self, body):
        require(
            not body.get("tools"),
            f"Function tools with reasoning_effort are not supported for {body['model']} in "
            "/v1/chat/completions. To use function tools, use /v1/responses or set "
            "reasoning_effort to 'none'.",
        )

    def route(self, path, body):
        if path != f"{self.prefix}/responses":
            return super().route(path, body)
        only(body, self.responses_fields | self.options)
        kinds = [item.get("type") for item in body["input"]]
        for item in body["input"]:
            if item.get("type") == "reasoning" and not body.get("store", True):
                require(item.get("encrypted_content"), "Items are not persisted.", 404)
        require(kinds.count("function_call") == kinds.count("function_call_output"), "No output.")
        thought = {"type": "reasoning", "id": "rs_1", "summary": []}
        if "reasoning.encrypted_content" in body.get("include", []):
            thought["encrypted_content"] = "sealed"
        events = [{"type": "response.output_item.added", "output_index": 0, "item": thought}]
        if body.get("reasoning", {}).get("summary"):
            where = {"item_id": "rs_1", "output_index": 0, "summary_index": 0}
            events.append(
                {"type": "response.reasoning_summary_text.delta", "delta": THOUGHT} | where
            )
        events.append({"type": "response.output_item.done", "output_index": 0, "item": thought})
        if body.get("tools") and "function_call_output" not in kinds:
            call = {"type": "function_call", "id": "fc_1", "call_id": "call_1"}
            call |= tool_call(CALL)["function"]
            events.append({"type": "response.output_item.added", "output_index": 1, "item": call})
        else:
            where = {"item_id": "msg_1", "output_index": 1, "content_index": 0, "logprobs": []}
            for piece in (ANSWER[:9], ANSWER[9:]):
                events.append({"type": "response.output_text.delta", "delta": piece} | where)
        response = {"id": "resp_1", "created_at": 1, "model": body["model"], "output": []}
        usage = {"input_tokens": 1000, "output_tokens": 10, "total_tokens": 1010}
        ended = response | {"status": "completed", "usage": usage}
        return [
            data(type="response.created", response=response | {"status": "in_progress"}),
            *(data(**event) for event in events),
            data(type="response.completed", response=ended),
        ]


class Azure(OpenAI):
    prefix = "/openai/v1"
    deployment = "/openai/deployments/chat/chat/completions"

    def check_key(self):
        given = self.headers["api-key"] or self.headers.get("Authorization", "")[7:]
        require(given == KEY, "Access denied due to invalid subscription key.", 401)

    def route(self, path, body):
        if path == self.deployment:
            require("api-version" in parse_qs(urlsplit(self.path).query), "Not found", 404)
            path = f"{self.prefix}/chat/completions"
        return super().route(path, body)


class Anthropic(Provider):
    prefix = ""
    fields = {"model", "messages", "system", "max_tokens", "stream", "tools", "tool_choice"}

    def error(self, message):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}

    def check_key(self):
        require(self.headers["x-api-key"] == KEY, "invalid x-api-key", 401)
        require(self.headers["anthropic-version"], "anthropic-version: header is required")

    def route(self, path, body):
        require(path == "/v1/messages", "Not found", 404)
        only(body, self.fields | {"thinking", "output_config"})
        require(0 < body.get("max_tokens", 0) <= 64_000, "max_tokens: out of range")
        require(json.dumps(body).count("cache_control") <= 4, "At most 4 blocks may be cached.")
        require(body["messages"][-1]["role"] == "user", "This model does not support a prefill.")
        blocks = [block for message in body["messages"] for block in message["content"]]
        require(all(block.get("text") != "" for block in blocks), "Text must be non-empty.")
        kinds = [block["type"] for block in blocks]
        if "tool_use" in kinds:
            signed = any(block.get("signature") == "signed" for block in blocks)
            require(signed, "Expected `thinking` or `redacted_thinking`, but found `tool_use`.")
        thinking = (
            {"type": "thinking", "thinking": "", "signature": ""},
            {"type": "thinking_delta", "thinking": THOUGHT},
            {"type": "signature_delta", "signature": "signed"},
        )
        if body.get("tools") and "tool_result" not in kinds:
            reason = "tool_use"
            said = (
                {"type": "tool_use", "id": "toolu_1", "name": CALL.name, "input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(CALL.arguments)},
            )
        else:
            reason = "end_turn"
            pieces = ({"type": "text_delta", "text": text} for text in (ANSWER[:9], ANSWER[9:]))
            said = ({"type": "text", "text": ""}, *pieces)
        message = {"id": "msg_1", "type": "message", "role": "assistant", "content": []}
        message |= {"model": body["model"], "usage": {"input_tokens": 1000, "output_tokens": 1}}
        lines = [data(type="message_start", message=message), data(type="ping")]
        for index, (block, *deltas) in enumerate([thinking, said]):
            lines.append(data(type="content_block_start", index=index, content_block=block))
            lines += [data(type="content_block_delta", index=index, delta=one) for one in deltas]
            lines.append(data(type="content_block_stop", index=index))
        usage = {"output_tokens": 10}
        lines.append(data(type="message_delta", delta={"stop_reason": reason}, usage=usage))
        return [*lines, data(type="message_stop")]
