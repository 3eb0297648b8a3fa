import pytest

from tests.installation import installed
from tests.scripted import ScriptedModel


@pytest.fixture
def installation():
    with installed() as one:
        yield one


@pytest.fixture
def remote(installation):
    with ScriptedModel() as model:
        chat = {"PROVIDER": "openai", "MODEL": "scripted", "BASE_URL": model.url}
        installation.env |= {f"MEMORYHUB_CHAT_{name}": value for name, value in chat.items()}
        yield model
