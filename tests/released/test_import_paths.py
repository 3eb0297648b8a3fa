"""A program that was written against a release still finds what it imports."""

import inspect
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from pkgutil import resolve_name

from accounts import moved

LINES = Path(__file__).with_name("python-api.txt").read_text().splitlines()[1:]
MODULES = [line for line in LINES if ":" not in line]
NAMES = [line for line in LINES if ":" in line]


def test_every_released_module_imports_both_ways_and_loads_once():
    for path in MODULES:
        module = import_module(path)
        assert module.__name__ == moved.MOVED.get(path, path)
        assert module is sys.modules[module.__name__]
        package, _, name = path.rpartition(".")
        if package:
            assert getattr(__import__(package, fromlist=[name]), name) is module


def test_every_released_model_task_and_service_takes_the_arguments_that_it_took():
    for line in NAMES:
        path, _, arguments = line.removesuffix(")").partition("(")
        found = resolve_name(path)
        if arguments:
            released = arguments.split(",")
            parameters = inspect.signature(found).parameters.values()
            today = [one for one in parameters if one.kind != one.VAR_KEYWORD]
            assert [one.name for one in today[: len(released)]] == released, line
            assert all(one.default is not one.empty for one in today[len(released) :]), line


def test_every_old_name_leads_to_the_new_one():
    for path, names in moved.RENAMED.items():
        for old, new in names.items():
            assert getattr(import_module(path), old) is resolve_name(new)
        assert not hasattr(import_module(path), "never_was")


def test_an_old_path_works_in_a_program_that_imports_nothing_else():
    program = (
        "import django; django.setup(); from chat.exports import stream as s; print(s.__name__)"
    )
    output = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert output.strip() == "chat.transfer.formats.json_stream"
