"""Every route, parameter and field in the OpenAPI schema of release 22783bd is still offered."""

import json
from copy import deepcopy
from pathlib import Path

RELEASED = json.loads(Path(__file__).with_name("openapi.json").read_text())


def promises(schema):
    """List what a program may rely on, each as the path that leads to it."""

    def walk(node, path, seen=()):
        if name := node.get("$ref", "").rpartition("/")[2]:
            if name not in seen:
                yield from walk(schema["components"]["schemas"][name], path, (*seen, name))
            return
        yield path
        types = node.get("type", [])
        yield from ((*path, "type", one) for one in ([types] if isinstance(types, str) else types))
        yield from ((*path, "value", one) for one in node.get("enum", []))
        for field, inner in node.get("properties", {}).items():
            yield from walk(inner, (*path, field), seen)
            is_required = field in node.get("required", [])
            if is_required == ("response" in path):
                yield (*path, field, "always there" if is_required else "may be left out")
        for inner in [*node.get("allOf", []), *node.get("oneOf", [])]:
            yield from walk(inner, path, seen)
        if "items" in node:
            yield from walk(node["items"], (*path, "[]"), seen)

    found = set()
    for route, methods in schema["paths"].items():
        for method, operation in methods.items():
            for parameter in operation.get("parameters", []):
                found.update(walk(parameter["schema"], (route, method, parameter["name"])))
            bodies = {("request",): operation.get("requestBody", {})}
            bodies |= {("response", code): one for code, one in operation["responses"].items()}
            for place, body in bodies.items():
                found.update([(route, method, *place)] if body else [])
                for media_type, content in body.get("content", {}).items():
                    found.update(walk(content["schema"], (route, method, *place, media_type)))
    return found


def test_todays_schema_offers_all_that_the_released_one_did(client, db):
    today = client.get("/api/v1/schema/").json()
    assert sorted(promises(RELEASED) - promises(today), key=str) == []


def test_a_removed_field_would_be_noticed():
    changed = deepcopy(RELEASED)
    for shape in changed["components"]["schemas"].values():
        shape.get("properties", {}).pop("pinned", None)
    lost = promises(RELEASED) - promises(changed)
    assert {"pinned" in path for path in lost} == {True}
