"""Browser notifications, by Web Push. The push service carries them, and cannot read them."""

import asyncio
import json
import logging
from email.utils import parseaddr
from urllib.parse import urlsplit

import http_ece
import httpx2
from asgiref.sync import async_to_sync
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from django.utils.translation import gettext as _
from py_vapid import Vapid

from accounts.access import Actor, ids_of
from accounts.models import User
from chat.models import PushSubscription
from memories.access import lock_writes
from memories.llm import addresses, http

logger = logging.getLogger(__name__)

MOST = 10  # browsers of one user
SECONDS = 5
KEPT_FOR = 24 * 3600  # seconds, by the push service, for a browser that is off
LONGEST = 500  # characters of text, since a message has at most 4,096 bytes
SCHEMES = {"https"}


def _key() -> ec.EllipticCurvePrivateKey:
    secret = salted_hmac("web push", "", algorithm="sha256").digest()[:31]  # below the order
    return ec.derive_private_key(int.from_bytes(secret), ec.SECP256R1())


def _print(user: User) -> str:
    return salted_hmac("web push password", user.password, algorithm="sha256").hexdigest()


def public_key() -> str:
    point = _key().public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint)
    return urlsafe_base64_encode(point)


@transaction.atomic
def subscribe(actor: Actor, endpoint: str, public_key: str, secret: str) -> None:
    lock_writes(actor)
    keys = {"public_key": public_key, "secret": secret, "password_print": _print(actor.user)}
    try:
        if not (addresses.is_address(endpoint) and urlsplit(endpoint).scheme in SCHEMES):
            raise ValueError(endpoint)
        _sealed(PushSubscription(**keys), b"trial")
    except (ValueError, http_ece.ECEException):
        raise ValidationError(_("This browser cannot take notifications.")) from None
    PushSubscription.objects.update_or_create(
        endpoint=endpoint, defaults={"user": actor.user, **keys}
    )
    newest = PushSubscription.objects.filter(user=actor.user).order_by("-created_at")
    newest.filter(pk__in=ids_of(newest)[MOST:]).delete()


def unsubscribe(actor: Actor, endpoint: str) -> None:
    PushSubscription.objects.filter(user=actor.user, endpoint=endpoint).delete()


def send(user: User, news: dict[str, str]) -> None:
    if browsers := list(PushSubscription.objects.filter(user=user, password_print=_print(user))):
        data = json.dumps(news | {"body": news["body"][:LONGEST]}, ensure_ascii=False).encode()
        statuses = async_to_sync(_post_to_all)(browsers, data)
        gone = [
            one.pk for one, status in zip(browsers, statuses, strict=True) if status in {404, 410}
        ]
        PushSubscription.objects.filter(pk__in=gone).delete()


def _sealed(browser: PushSubscription, data: bytes) -> bytes:
    sealed: bytes = http_ece.encrypt(
        data,
        private_key=ec.generate_private_key(ec.SECP256R1()),
        dh=urlsafe_base64_decode(browser.public_key),
        auth_secret=urlsafe_base64_decode(browser.secret),
    )
    return sealed


async def _post_to_all(browsers: list[PushSubscription], data: bytes) -> list[int | None]:
    return await asyncio.gather(*(_post(browser, data) for browser in browsers))


async def _post(browser: PushSubscription, data: bytes) -> int | None:
    """The browser names the address, so it is checked and pinned like a page's."""
    from pydantic_ai import _ssrf

    parts = urlsplit(browser.endpoint)
    claims = {"aud": f"{parts.scheme}://{parts.netloc}", "sub": f"mailto:{_sender()}"}
    headers = {"Host": parts.netloc, "Content-Encoding": "aes128gcm", "TTL": str(KEPT_FOR)}
    try:
        headers |= Vapid(_key(), {"no-strict": True}).sign(claims)
        async with (
            asyncio.timeout(SECONDS),
            http.new_client(httpx2.AsyncClient, direct=False) as client,
        ):
            resolved = await _ssrf.validate_and_resolve_url(browser.endpoint, allow_local=False)
            async with client.stream(
                "POST",
                _ssrf.build_url_with_ip(resolved),
                content=_sealed(browser, data),
                headers=headers,
                extensions={"sni_hostname": resolved.hostname},
            ) as response:
                return response.status_code
    except Exception as error:  # noqa: BLE001 (one browser must not keep the rest from their news)
        logger.warning("A notification could not be sent (%s).", type(error).__name__)
        return None


def _sender() -> str:
    return parseaddr(settings.DEFAULT_FROM_EMAIL)[1]
