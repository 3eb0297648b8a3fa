"""Encrypts providers' keys under the site's secret key, which is not in the database."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac


def _cipher() -> Fernet:
    key = salted_hmac("model connections", "", algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


def encrypt(secret: str) -> str:
    if not secret:
        return ""
    return _cipher().encrypt(secret.encode()).decode()


def decrypt(encrypted: str) -> str:
    """Decrypt a key, or return "" if the site's secret key has changed.

    The provider's refusal then names the fix.
    """
    try:
        if not encrypted:
            return ""
        return _cipher().decrypt(encrypted).decode()
    except InvalidToken:
        return ""
