"""Keeps the import paths of earlier releases working.

Add a row when you move a module, or rename something that a release offered. The project's own
code never uses an old path. This lives in the lowest package, so that every other can install it.
"""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType

# Each old path leads to today's. A package's submodules are listed too, or they would load twice.
MOVED = {
    "chat.attachments": "chat.generation.attachments",
    "chat.commands": "chat.command_parser",
    "chat.confining": "chat.privacy.local_only",
    "chat.database": "chat.generation.streams.database",
    "chat.erasing": "chat.privacy.deletion",
    "chat.events": "chat.generation.streams.events",
    "chat.exporting": "chat.transfer.export",
    "chat.exports": "chat.transfer.formats",
    "chat.exports.chatgpt": "chat.transfer.formats.chatgpt",
    "chat.exports.claude": "chat.transfer.formats.claude",
    "chat.exports.files": "chat.transfer.formats.uploads",
    "chat.exports.gemini": "chat.transfer.formats.gemini",
    "chat.exports.lists": "chat.transfer.formats.memory_lists",
    "chat.exports.mem0": "chat.transfer.formats.mem0",
    "chat.exports.native": "chat.transfer.formats.native",
    "chat.exports.open_webui": "chat.transfer.formats.open_webui",
    "chat.exports.reading": "chat.transfer.formats.detection",
    "chat.exports.records": "chat.transfer.formats.records",
    "chat.exports.stream": "chat.transfer.formats.json_stream",
    "chat.exports.values": "chat.transfer.formats.values",
    "chat.forgetting": "chat.privacy.forgetting",
    "chat.importing": "chat.transfer.importer",
    "chat.importing.chats": "chat.transfer.importer.chats",
    "chat.importing.imports": "chat.transfer.importer.imports",
    "chat.importing.memories": "chat.transfer.importer.memories",
    "chat.importing.places": "chat.transfer.importer.places",
    "chat.importing.preview": "chat.transfer.importer.preview",
    "chat.importing.runner": "chat.transfer.importer.runner",
    "chat.importing.studying": "chat.transfer.importer.learn",
    "chat.importing.undoing": "chat.transfer.importer.undo",
    "chat.locality": "chat.privacy.local_only",
    "chat.moving": "chat.moves",
    "chat.muting": "chat.privacy.muting",
    "chat.receipts": "chat.privacy.receipts",
    "chat.recognition": "chat.generation.resent_history",
    "chat.relaying": "chat.generation.relays",
    "chat.remembering": "chat.generation.memory_commands",
    "chat.replies": "chat.generation.replies",
    "chat.sources": "chat.context.sources",
    "chat.tools": "chat.generation.tools",
    "chat.turns": "chat.generation.turns",
    "chat.turnstile": "chat.generation.streams.turnstile",
    "chat.views.arranging": "chat.views.all_chats",
    "chat.views.choosing": "chat.views.model_choice",
    "chat.views.erasing": "chat.views.privacy",
    "chat.withdrawal": "chat.privacy.derived_data",
    "memories.arranging": "memories.actions",
    "memories.claims": "memories.job_locks",
    "memories.connections.choosing": "memories.connections.selection",
    "memories.connections.managing": "memories.connections.setup",
    "memories.connections.sealing": "memories.connections.encryption",
    "memories.fitting": "memories.classifier_cache",
    "memories.folder": "memories.markdown_export",
    "memories.rules.giving": "memories.rules.in_prompt",
    "memories.rules.writing": "memories.rules.edits",
    "memories.search.background": "memories.search.baseline",
    "memories.search.paraphrases": "chat.privacy.paraphrases",
    "memories.search.restatements": "chat.privacy.restatements",
    "memories.statements.switches": "memories.statements.new_values",
    "memories.subjects": "memories.never_learn",
    "memoryhub.bodies": "memoryhub.body_limits",
    "memoryhub.gate": "memoryhub.key_auth",
    "memoryhub.reasons": "memoryhub.errors",
    "memoryhub.refusals": "memoryhub.error_responses",
    "memoryhub.runtime.key_print": "memoryhub.runtime.key_fingerprint",
}

# For a module, by today's path, these are the names that it once had and where each is now.
RENAMED = {
    "chat.context.builder": {"Turn": "chat.context.builder:PromptBuilder"},
    "chat.context.items": {"inert": "memories.llm.escaping:escape"},
    "chat.generation.turns": {"claim": "chat.generation.turns:start_writing"},
    "memories.access": {"require_shareable": "memories.local_only:require_shareable"},
    "memories.connections.encryption": {
        "seal": "memories.connections.encryption:encrypt",
        "unseal": "memories.connections.encryption:decrypt",
    },
    "memories.job_locks": {"Claims": "memories.job_locks:JobLocks"},
    "chat.models.chats": {"Attachment": "chat.models.files:Attachment"},
    "memories.lifecycle": {"set_local_only": "memories.local_only:mark_memories"},
    "memories.llm.connection": {"is_address": "memories.llm.addresses:is_address"},
    "memories.llm.prompt": {"Turn": "memories.llm.prompt:PromptMessage"},
    "memories.rules.files": {
        "export": "memories.rules.exporting:export",
        "FORMATS": "memories.rules.exporting:FORMATS",
    },
    "memories.recall": {"standing": "memories.recall:score_bonus"},
    "memoryhub.schedules": {
        "Job": "memoryhub.schedules:ScheduledTask",
        "JOBS": "memoryhub.schedules:TASKS",
    },
}


def install() -> None:
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())


class _Finder(MetaPathFinder):
    def __init__(self) -> None:
        self._moved = dict(MOVED)
        # `from old_package import old_name` looks for the old name under the package's new path.
        for old, new in MOVED.items():
            package, _, name = old.rpartition(".")
            if package in MOVED and f"{MOVED[package]}.{name}" != new:
                self._moved[f"{MOVED[package]}.{name}"] = new

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in self._moved:
            return ModuleSpec(name, _Alias(self._moved[name]))
        if name in RENAMED:
            spec = PathFinder.find_spec(name, path)
            if spec and spec.origin:
                spec.loader = _WithOldNames(name, spec.origin)
            return spec
        return None


class _Alias(Loader):
    """Answers an import of an old path with the very module that is at the new one."""

    def __init__(self, new_path: str) -> None:
        self._new_path = new_path

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = import_module(self._new_path)


class _WithOldNames(SourceFileLoader):
    """Loads a module as usual, and has it answer to its old names too."""

    def exec_module(self, module: ModuleType) -> None:
        old_names = RENAMED[self.name]

        def find_old_name(name: str) -> object:
            if name not in old_names:
                raise AttributeError(f"module {self.name!r} has no attribute {name!r}")
            return resolve_name(old_names[name])

        super().exec_module(module)
        vars(module)["__getattr__"] = find_old_name
