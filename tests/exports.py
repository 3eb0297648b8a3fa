"""Small exports, in the shapes that other products write."""

import io
import json
import zipfile

MARCH_12_2024 = 1710237600.0  # 10:00 UTC


def turn(role, *parts, kind="text", **more):
    return {"author": {"role": role}, "content": {"content_type": kind, "parts": parts}, **more}


def chatgpt(title, *said, at=MARCH_12_2024, **more):
    """Strings take turns, from the user's."""
    mapping = {"root": {"id": "root", "message": None, "parent": None}}
    parent = "root"
    for n, one in enumerate(said):
        message = turn("assistant" if n % 2 else "user", one) if isinstance(one, str) else one
        message = {"create_time": at and at + n} | message
        mapping[f"n{n}"] = {"id": f"n{n}", "message": message, "parent": parent}
        parent = f"n{n}"
    chat = {"id": title, "title": title, "create_time": at, "mapping": mapping}
    return chat | {"current_node": parent} | more


def claude(name, *said):
    messages = [
        {
            "uuid": f"m{n}",
            "sender": "assistant" if n % 2 else "human",
            "created_at": f"2024-03-12T10:0{n}:00Z",
        }
        | ({"text": one} if isinstance(one, str) else one)
        for n, one in enumerate(said)
    ]
    return {
        "uuid": name,
        "name": name,
        "created_at": "2024-03-12T10:00:00Z",
        "chat_messages": messages,
    }


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()
