"""Notices a secret key other than the site's, under which its hashes and model keys are void."""

import logging

from django.utils.crypto import salted_hmac

from accounts.models import SecretKeyPrint

logger = logging.getLogger(__name__)


def _digest() -> str:
    return salted_hmac("secret key print", "", algorithm="sha256").hexdigest()


def differs() -> bool:
    return SecretKeyPrint.objects.exclude(digest=_digest()).exists()


def record() -> None:
    if differs():
        logger.warning(
            "The secret key has changed, so stored model keys and the record of what was "
            "forgotten no longer work. Set MEMORYHUB_SECRET_KEY back to mend that."
        )
    SecretKeyPrint.objects.update_or_create(pk=1, defaults={"digest": _digest()})
