"""What the translated protocols share: an answer as blocks, which open, grow and close."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal
from uuid import uuid4

from memories.llm import tokens
from memories.llm.prompt import Spent
from memoryhub.completions import seals
from memoryhub.completions.messages import text_of
from memoryhub.completions.protocol import Json, Protocol
from memoryhub.completions.upstream import UNREADABLE
from memoryhub.errors import Refusal

KEEP_ALIVE = ": waiting\n\n"


@dataclass
class Block:
    kind: Literal["thought", "text", "call"]
    text: str = ""  # or a call's arguments
    name: str = ""
    call_id: str = ""
    given_id: object = None  # by the model's server
    seal: str = ""  # It lets a provider take its own thought back. See `seals`.
    id: str = field(default_factory=lambda: uuid4().hex)


class Translated(Protocol, ABC):
    is_translated = True

    def __init__(self) -> None:
        self.id = uuid4().hex
        self.model = ""
        self.blocks: list[Block] = []
        self.finish_reason = ""
        self.counted = Spent()
        self._estimate = 0
        self._open: Block | None = None
        self._calls: list[Block] = []  # Servers interleave them, so each is sent when it is whole.
        self._by_index: dict[object, Block] = {}
        self._call_ids: set[object] = set()
        self._signed: Json = {}  # Gemini signs its calls, and wants that back.
        self._has_begun = False

    def request(self, body: Json) -> Json:
        try:
            translated = self.translate(body)
            if not isinstance(translated["max_tokens"], int | None):
                raise TypeError
        except KeyError as error:
            raise Refusal(400, f"The request lacks {error}.") from None
        except (TypeError, AttributeError, ValueError):
            raise Refusal(400, "A field of the request has the wrong type.") from None
        self.model = str(body.get("model") or "")
        self._estimate = size_of(translated)
        self._call_ids = {str(one.get("tool_call_id")) for one in translated["messages"]}
        if not translated.get("tools"):
            translated |= dict.fromkeys(["tools", "tool_choice", "parallel_tool_calls"])
        if body.get("stream"):
            translated["stream_options"] = {"include_usage": True}
        shared = {name: body.get(name) for name in ("model", "stream", "temperature", "top_p")}
        return {name: value for name, value in (shared | translated).items() if value is not None}

    @property
    def spent(self) -> Spent:
        written = sum(tokens.count(block.text) for block in self.blocks)
        return Spent(self.counted.read or self._estimate, self.counted.written or written)

    def whole(self, completion: str) -> str:
        list(self.events(completion))
        list(self.ending())
        return json.dumps(self.answer())

    def events(self, chunk: str) -> Iterator[str]:
        if not self._has_begun:
            self._has_begun = True
            yield from self.begun()
        try:
            yield from list(self._read(json.loads(chunk))) or [KEEP_ALIVE]
        except (TypeError, AttributeError):
            raise Refusal(502, UNREADABLE) from None

    def _read(self, chunk: Json) -> Iterator[str]:
        if usage := chunk.get("usage"):
            self.counted = Spent(
                usage.get("prompt_tokens") or 0, usage.get("completion_tokens") or 0
            )
        for choice in (chunk["choices"] or [])[:1]:
            said = choice.get("delta") or choice.get("message") or {}
            for thought in said.get("thoughts") or []:
                yield from self._grow("thought", thought["text"])
                self.blocks[-1].seal = thought["seal"]
                yield from self._close()
            if thought := said.get("reasoning_content") or said.get("reasoning"):
                yield from self._grow("thought", thought)
            if words := text_of(said.get("content")) or said.get("refusal"):
                yield from self._grow("text", words)
            for piece in said.get("tool_calls") or []:
                self._note_call(piece)
            self.finish_reason = choice.get("finish_reason") or self.finish_reason

    def _note_call(self, piece: Json) -> None:
        function = piece.get("function") or {}
        call = self._by_index.get(piece.get("index"))
        # Some servers give every call the same index, or none.
        if call is None or (function.get("name") and piece.get("id") != call.given_id):
            call = Block("call", name=function.get("name") or "", given_id=piece.get("id"))
            self._by_index[piece.get("index")] = call
            # Some number each answer's calls anew, and Claude Code drops a call whose id it knows.
            is_new = call.given_id and call.given_id not in self._call_ids
            call.call_id = str(call.given_id) if is_new else f"call_{call.id}"
            self._call_ids.add(call.call_id)
            self._calls.append(call)
        call.text += function.get("arguments") or ""
        if signed := piece.get("extra_content"):
            self._signed[call.call_id] = signed

    def _grow(self, kind: Literal["thought", "text"], piece: str) -> Iterator[str]:
        if self._open is None or self._open.kind != kind:
            yield from self._close()
            self._open = Block(kind)
            self.blocks.append(self._open)
            yield from self.opened(self._open)
        if piece:
            self._open.text += piece
            yield from self.grown(self._open, piece)

    def _close(self) -> Iterator[str]:
        block, self._open = self._open, None
        if block:
            yield from self.closed(block)

    def ending(self) -> Iterator[str]:
        if not self._has_begun:
            yield from self.begun()
        yield from self._close()
        if self._signed:
            yield from self._grow("thought", "")
            self.blocks[-1].seal = seals.made({"calls": self._signed})
            yield from self._close()
        for call in [] if self.finish_reason == "length" else self._calls:  # It would be torn.
            call.text = call.text or "{}"
            self.blocks.append(call)
            yield from (*self.opened(call), *self.grown(call, call.text), *self.closed(call))
        yield from self.ended()

    @abstractmethod
    def translate(self, body: Json) -> Json: ...

    @abstractmethod
    def answer(self) -> Json: ...

    # These yield the events of a stream. The block is the last of `blocks`.

    @abstractmethod
    def begun(self) -> Iterator[str]: ...

    @abstractmethod
    def opened(self, block: Block) -> Iterator[str]: ...

    @abstractmethod
    def grown(self, block: Block, piece: str) -> Iterator[str]: ...

    @abstractmethod
    def closed(self, block: Block) -> Iterator[str]: ...

    @abstractmethod
    def ended(self) -> Iterator[str]: ...


def size_of(request: Json) -> int:
    """Estimate a request's tokens."""
    parts = [json.dumps(request.get("tools") or "")]
    for message in request["messages"]:
        parts += [text_of(message["content"]), json.dumps(message.get("tool_calls", ""))]
    return tokens.count("".join(parts).encode(errors="replace").decode())


def event(data: Json) -> str:
    return f"event: {data['type']}\ndata: {json.dumps(data)}\n\n"


def arguments_of(call: Block) -> Json:
    """Return a call's arguments. If they are no object, the client will ask for them."""
    try:
        arguments = json.loads(call.text)
    except ValueError:
        return {}
    return arguments if isinstance(arguments, dict) else {}
