"""Rate limits for each user. They are counted in the database, so they hold across processes."""

import math
from typing import Literal

from django.conf import settings
from django.db import connection
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from accounts.access import Actor

# One statement, so that no two requests read the same count. DRF's own throttles can.
_SPEND = """
    INSERT INTO accounts_allowance AS a (user_id, kind, since, spent)
    VALUES (%s, %s, statement_timestamp(), 1)
    ON CONFLICT (user_id, kind) DO UPDATE SET
        spent = CASE WHEN excluded.since < a.since + '1 minute' THEN a.spent + 1 ELSE 1 END,
        since = CASE WHEN excluded.since < a.since + '1 minute' THEN a.since ELSE excluded.since END
    RETURNING spent, 60 - extract(epoch FROM statement_timestamp() - since)
"""


class Throttled(Exception):
    def __init__(self, kind: str, limit: int, seconds: int) -> None:
        words = {
            "requests": pgettext("rate limit", "requests"),
            "turns": pgettext("rate limit", "turns"),
            "uploads": pgettext("rate limit", "uploads"),
            "passwords": pgettext("rate limit", "passwords"),
        }
        things = words.get(kind, kind)
        super().__init__(
            _("The limit is %(limit)s %(things)s a minute. Try again in %(seconds)s seconds.")
            % {"limit": f"{limit:,}", "things": things, "seconds": seconds}
        )
        self.headers = {"Retry-After": str(seconds)}


def spend(actor: Actor, kind: Literal["requests", "turns", "uploads", "passwords"]) -> None:
    with connection.cursor() as cursor:
        cursor.execute(_SPEND, [actor.user.pk, kind])
        spent, seconds_left = cursor.fetchone()
    if spent > (limit := settings.PER_MINUTE[kind]):
        raise Throttled(kind, limit, max(math.ceil(seconds_left), 1))
