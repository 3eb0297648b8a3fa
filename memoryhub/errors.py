"""What each of the services' exceptions means to a caller, by whichever way they came in."""

from dataclasses import dataclass, field

from django.core.exceptions import PermissionDenied, ValidationError

from accounts.access import DELETED_MEANWHILE, ConflictError, NotFound, lost_to_a_deletion
from accounts.common import locks, phrases
from accounts.common.phrases import Phrase
from accounts.limits.caps import CapReached
from accounts.limits.throttling import Throttled
from memoryhub.runtime import disk

DISK_FULL = Phrase("disk_full", "The site’s disk is full, so nothing can be saved. Tell its admin.")


@dataclass
class Refusal(Exception):
    status: int
    reason: str
    headers: dict[str, str] = field(default_factory=dict)
    code: str = ""  # where the status does not say enough


def refusal_for(error: Exception) -> Refusal | None:
    """Translate a service's exception into a refusal, or return None for a fault of ours."""
    match error:
        case Refusal():
            return error
        case NotFound():
            return Refusal(404, str(error))
        case PermissionDenied():
            return Refusal(403, str(error))
        case CapReached():
            return Refusal(403, error.messages[0], code=error.code or "")
        case ValidationError():
            return Refusal(
                409 if isinstance(error, ConflictError) else 400, phrases.sentences(*error.messages)
            )
        case Throttled():
            return Refusal(429, str(error), error.headers)
    if locks.is_busy(error):
        return Refusal(429, locks.BUSY, {"Retry-After": str(locks.RETRY_AFTER)}, "busy")
    if lost_to_a_deletion(error):
        return Refusal(409, DELETED_MEANWHILE)
    if disk.explains(error):
        return Refusal(507, DISK_FULL)
    return None
