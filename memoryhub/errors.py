"""What each of the services' exceptions means to a caller, by whichever way they came in."""

from dataclasses import dataclass, field

from django.core.exceptions import PermissionDenied, ValidationError

from accounts.access import Conflict, NotFound
from accounts.throttling import Throttled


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
        case ValidationError():
            return Refusal(409 if isinstance(error, Conflict) else 400, " ".join(error.messages))
        case Throttled():
            return Refusal(429, str(error), error.headers)
    return None
