"""The configuration that makes a coding agent call this site's hooks."""

import json
import shlex

SECONDS = 8  # The agent waits no longer for the site.


def for_each_agent(address: str, key: str) -> dict[str, str]:
    cursor = {"command": _command(address, key, "cursor", '{"continue":true}')}
    events = ["sessionStart", "beforeSubmitPrompt", "afterAgentResponse"]
    return {
        "claude_code": _in_groups(_command(address, key, "claude-code", "{}")),
        "codex": _in_groups(_command(address, key, "codex", "{}")),
        "cursor": _file({"version": 1}, dict.fromkeys(events, cursor)),
    }


def _command(address: str, key: str, agent: str, otherwise: str) -> str:
    """Write a command that ends quickly and well, whatever becomes of its request."""
    request = [
        *("curl", "-sf", "--connect-timeout", "1", "-m", str(SECONDS)),
        *("-H", f"Authorization: Bearer {key}", "-H", "Content-Type: application/json"),
        *("--data-binary", "@-", f"{address}/api/v1/hooks/{agent}/"),
    ]
    return f"{shlex.join(request)} || echo {shlex.quote(otherwise)}"


def _in_groups(command: str) -> str:
    group = {"hooks": [{"type": "command", "command": command}]}
    return _file({}, dict.fromkeys(["SessionStart", "UserPromptSubmit", "Stop"], group))


def _file(heading: dict[str, int], hooks: dict[str, object]) -> str:
    """Write the JSON with one line for each event, which is short enough to take in."""
    lines = ",\n".join(f'    "{event}": {json.dumps([hook])}' for event, hook in hooks.items())
    fields = "".join(f'  "{name}": {value},\n' for name, value in heading.items())
    return f'{{\n{fields}  "hooks": {{\n{lines}\n  }}\n}}'
