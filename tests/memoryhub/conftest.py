import subprocess

import openai
import pytest

from tests.installation import installed
from tests.scripted import ScriptedModel


@pytest.fixture
def installation():
    with installed() as one:
        yield one


@pytest.fixture(scope="session")
def first_account():
    with installed() as one:
        one.account()
        yield one


@pytest.fixture
def with_account(installation, first_account):
    """Starts the installation from a copy, since preparing a new database takes seconds."""
    # Unlike shutil, cp keeps the owner that PostgreSQL insists on.
    subprocess.run(["cp", "-Rp", first_account.folder / "data", installation.folder], check=True)
    installation.key = first_account.key
    installation.borrow_classifiers()


@pytest.fixture
def remote(installation):
    with ScriptedModel() as model:
        chat = {"PROVIDER": "openai", "MODEL": "scripted", "BASE_URL": model.url}
        installation.env |= {f"MEMORYHUB_CHAT_{name}": value for name, value in chat.items()}
        yield model


@pytest.fixture
def sdk(site, owner):
    def connected(person=owner, **headers):
        headers = {f"X-MemoryHub-{name}": value for name, value in headers.items()}
        return openai.OpenAI(
            base_url=f"{site}/v1", api_key=person.key, default_headers=headers, max_retries=0
        )

    return connected
