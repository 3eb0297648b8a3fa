"""What users forgot under a release stays forgotten. Never change the files of digests."""

import hashlib
import json
from pathlib import Path
from uuid import UUID

from accounts.models import User
from memories.models import Tombstone
from memories.privacy import signatures, tombstones

# Release 22783bd made these, for the owner and the secret key below.
DIGESTS = json.loads(Path(__file__).with_name("tombstones.json").read_bytes())
SIGNATURES = json.loads(Path(__file__).with_name("signatures.json").read_bytes())


def test_the_tombstones_of_a_release_still_match(db, settings):
    settings.SECRET_KEY = "pinned"
    owner = User.objects.create(pk=UUID(int=1), email="owner@example.com")
    for digest in DIGESTS.values():
        Tombstone.objects.create(owner=owner, digest=digest, forgotten=True)
    assert tombstones.among(owner.pk, [*DIGESTS, "I have a bicycle"]) == set(DIGESTS)


def test_signatures_keep_their_digests(settings):
    """Signatures rest on word lists and a stemmer, whose upgrades would orphan the stored ones."""
    settings.SECRET_KEY = "pinned"
    made = {text: sorted(signatures.digests_of(UUID(int=1), 7, text)) for text in SIGNATURES}
    assert made == SIGNATURES


def test_the_signatures_of_release_695a274_keep_their_digests(settings):
    """That release made the file. It has a hash of all of each statement's digests."""
    settings.SECRET_KEY = "pinned"
    released = json.loads((Path(__file__).parent / "695a274/signatures.json").read_bytes())
    made = {
        text: " ".join(sorted(signatures.digests_of(UUID(int=1), 7, text))) for text in released
    }
    assert {t: hashlib.sha256(one.encode()).hexdigest()[:16] for t, one in made.items()} == released
