"""The script by which a coding agent calls this site's hooks, and each agent's configuration."""

import json
import shlex
from importlib.resources import files

from accounts.common import tokens

FOLDER = "mkdir -p ~/.memoryhub && chmod 700 ~/.memoryhub"
SECONDS = 8  # The agent waits no longer for one request.


def for_each_agent(address: str, key: str, reach: str) -> dict[str, str]:
    """A new key with the same `reach` replaces the script, and sends the events that wait."""
    path = f'"$HOME/.memoryhub/hook-{tokens.digest(reach)[:8]}"'
    body = files(__package__).joinpath("hook.sh").read_text()
    script = f"site={shlex.quote(address)} key={shlex.quote(key)} seconds={SECONDS}\n{body}"
    events = ["sessionStart", "beforeSubmitPrompt", "afterAgentResponse"]
    return {
        "install": f"{FOLDER} && cat > {path} <<'END'\n{script}END",
        "claude_code": _in_groups(f"sh {path} claude-code"),
        "codex": _in_groups(f"sh {path} codex"),
        "cursor": _file({"version": 1}, {one: {"command": f"sh {path} cursor"} for one in events}),
    }


def _in_groups(command: str) -> str:
    group = {"hooks": [{"type": "command", "command": command}]}
    return _file({}, dict.fromkeys(["SessionStart", "UserPromptSubmit", "Stop"], group))


def _file(heading: dict[str, int], hooks: dict[str, object]) -> str:
    """Write the JSON with one line for each event, which is short enough to take in."""
    lines = ",\n".join(f'    "{event}": {json.dumps([hook])}' for event, hook in hooks.items())
    fields = "".join(f'  "{name}": {value},\n' for name, value in heading.items())
    return f'{{\n{fields}  "hooks": {{\n{lines}\n  }}\n}}'
