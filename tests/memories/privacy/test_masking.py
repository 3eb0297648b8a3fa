import pytest

from memories.privacy.masking import mask
from tests.people import notices, tables_holding

# Assembled, so that scanners do not take this file for a leak.
TOKEN = "ghp_" + "a1B2c3D4e5" * 4


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("export GITHUB={}", TOKEN),
        ("令牌用{}就行", TOKEN),
        ("use {} for it", "sk-" + "proj-a1B2c3D4e5F6g7H8i9"),
        ("id {},", "AKIA" + "A1B2C3D4E5F6G7H8"),
        ("postgres://sam:{}@db/app", "swordfish"),
        ("Authorization: Bearer {}", "a1b2c3d4e5f6a7b8c9"),
        ("My wifi password is {}.", "hunter22"),
        ("The password for the NAS is {}", "Tr0ub4dor&3"),
        ('{{"api_key": "{}"}}', "9f8e7d6c5b4a"),
        ("DB_PASSWORD={}\nPORT=5432", "s3cr3t!x"),
        ("我的密码是{}，别告诉别人", "abc12345"),
        ("Card {} expires soon", "4242 4242 4242 4242"),
        ("{}\nDone", "-----BEGIN PRIVATE" + " KEY-----\nMIIE\n-----END PRIVATE KEY-----"),
    ],
)
def test_a_secret_is_masked_and_its_surroundings_are_kept(text, secret):
    assert mask(text.format(secret)) == text.format("[secret]")
    assert mask(text.format("[secret]")) == text.format("[secret]")


@pytest.mark.parametrize(
    "text",
    [
        "My password is stored in the vault",
        "The secret is patience.",
        'token = os.environ["TOKEN"]',
        "password = settings.DB_PASSWORD",
        "API_KEY=${API_KEY}",
        "We use sk-learn-style estimators",
        "https://example.com:8443/a@b",
        "Order 4242 4242 4242 4241",
        "Commit 9f8e7d6c5b4a9f8e7d6c5b4a9f8e7d6c5b4a9f8e",
        "My locker is 417",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask(text) == text


def test_a_token_stays_in_its_own_chat_and_the_user_is_told(owner, model):
    reply = owner.say(f"Remember this setup: registry.example.com with {TOKEN}")
    assert TOKEN in model.prompt
    assert notices(reply) == ["saved", "masked"]
    assert owner.memories() == ["this setup: registry.example.com with [secret]"]
    owner.chat(f"{TOKEN} is what the mirror takes")
    owner.say("What does the mirror take?")
    assert ("[secret] is what the mirror takes" in model.prompt, "ghp_" in model.prompt) == (
        True,
        False,
    )
    assert "ghp_" not in str(owner.api("POST", "context/", query="mirror")) + str(
        owner.search("mirror")
    )
    assert tables_holding("a1B2c3D4e5") == {"chat_message"}


def test_every_way_of_saving_masks(owner):
    saved = owner.api("POST", "memories/", content=f"One {TOKEN}")
    edited = owner.api("PATCH", f"memories/{saved['id']}/", content=f"Two {TOKEN}")
    assert all("secret was left out" in memory["rationale"] for memory in (saved, edited))
    assert "secret was left out" in owner.htmx("/memories/new/", content=TOKEN)["HX-Trigger"]
    assert tables_holding("a1B2c3D4e5") == set()
