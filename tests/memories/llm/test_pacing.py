import json

import httpx2
import pytest
from asgiref.sync import async_to_sync

from memories.llm import pacing
from tests.scripted import Call, Drop, Raw, chunk


def events(*lines):
    return "".join(f"{line}\n\n" for line in lines).encode()


def test_runs_of_text_are_joined_and_all_else_stays():
    kept = [
        chunk(content="<think>"),
        chunk(reasoning="r"),
        ": comment",
        chunk("stop", content="!"),
        "data: [DONE]",
    ]
    sent = events(chunk(content="a"), chunk(content="b"), *kept) + b"data: {"
    assert pacing.joined(sent) == events(chunk(content="ab"), *kept) + b"data: {"


def test_anthropics_text_is_joined_within_a_block():
    def delta(index, text):
        data = {
            "type": "content_block_delta",
            "index": index,
            "delta": {"type": "text_delta", "text": text},
        }
        return f"event: content_block_delta\ndata: {json.dumps(data)}"

    assert pacing.joined(events(delta(0, "a"), delta(0, "b"), delta(1, "c"))) == events(
        delta(0, "ab"), delta(1, "c")
    )


@pytest.fixture
def crowded(monkeypatch):
    monkeypatch.setattr(pacing, "FEW", 0)
    before = pacing._Paced.open_streams
    yield
    assert pacing._Paced.open_streams == before


def test_a_paced_reply_is_whole_with_its_tools_and_without_its_reasoning(owner, model, crowded):
    pieces = ["<think>", "Hm", "m", "</think>", *"Good day"]
    model.will(
        Call("remember", {"content": "I sail"}),
        Raw([*(chunk(content=p) for p in pieces), chunk("stop")]),
    )
    assert (owner.say("I sail")["content"], owner.suggested()) == ("Good day", ["I sail"])


def test_a_paced_reply_that_drops_keeps_its_start(owner, model, crowded):
    model.will(Drop("Half"))
    answer = owner.request("POST", f"conversations/{owner.chat()}/turns/", content="Hi").json()
    assert answer["reply"]["content"] == "Half"


def test_draining_a_body_that_was_read_ahead_does_not_read_it_again(crowded):
    class Body(httpx2.AsyncByteStream):
        async def __aiter__(self):
            yield events(chunk(content="a"))

    async def read_twice():
        response = httpx2.Response(
            200, headers={"Content-Type": "text/event-stream"}, stream=Body()
        )
        await pacing.pace(response)
        passes = [b"".join([piece async for piece in response.stream]) for _ in range(2)]
        await response.aclose()
        return passes

    assert async_to_sync(read_twice)() == [events(chunk(content="a")), b""]
