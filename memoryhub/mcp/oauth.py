"""OAuth for connectors. The MCP library speaks it, and `accounts.keys.grants` keeps the state."""

from contextlib import suppress
from functools import lru_cache
from uuid import UUID

from django.conf import settings
from django.urls import reverse
from django.utils.crypto import salted_hmac
from mcp.server.auth import provider, routes
from mcp.server.auth.handlers.metadata import MetadataHandler
from mcp.server.auth.settings import ClientRegistrationOptions, RevocationOptions
from mcp.shared.auth import OAuthClientInformationFull, OAuthToken
from pydantic import AnyHttpUrl, AnyUrl, ConfigDict, TypeAdapter
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.routing import Route, Router
from starlette.types import Receive, Scope, Send

from accounts.common.text import storable
from accounts.keys import grants
from accounts.models import Connector, Grant
from chat.streams.database import in_a_thread
from memoryhub import key_auth
from memoryhub.api.errors import body
from memoryhub.error_responses import UNKNOWN_HOST

DISCOVERY = "/.well-known/oauth-protected-resource"
METADATA = "/.well-known/oauth-authorization-server"
PATHS = {
    *(DISCOVERY, f"{DISCOVERY}/mcp", METADATA),
    *("/authorize", "/token", "/register", "/revoke"),
}
SCOPES = [grants.READ, grants.WRITE]
LONGEST = 4000  # characters of a registration, or of a request

_EDITORS = {"cursor", "vscode", "vscode-insiders", "windsurf", "zed"}
_LOOPBACK = {"localhost", "127.0.0.1", "[::1]"}
# An issuer is compared letter by letter, so no slash may be added to it.
_ORIGIN = TypeAdapter(AnyHttpUrl, config=ConfigDict(url_preserve_empty_path=True))


def origin_of(scope: Scope) -> str:
    return settings.PUBLIC_URL or f"{scope['scheme']}://{Headers(scope=scope).get('host', '')}"


def challenge(scope: Scope) -> str:
    """Return the `WWW-Authenticate` header that leads a connector here."""
    return f'Bearer resource_metadata="{origin_of(scope)}{DISCOVERY}/mcp"'


async def application(scope: Scope, receive: Receive, send: Send) -> None:
    if not key_auth.is_ours(Headers(scope=scope).get("host", "")):
        return await JSONResponse(body(400, UNKNOWN_HOST), 400)(scope, receive, send)
    try:
        router = _router(origin_of(scope))
    except ValueError:
        reason = "OAuth needs HTTPS. Set MEMORYHUB_PUBLIC_URL, or use an API key."
        return await JSONResponse(body(404, reason), 404)(scope, receive, send)
    path = f"{DISCOVERY}/mcp" if scope["path"] == DISCOVERY else scope["path"]
    return await router({**scope, "path": path}, receive, send)


@lru_cache(maxsize=16)
def _router(origin: str) -> Router:
    issuer = _ORIGIN.validate_python(origin)
    registration = ClientRegistrationOptions(enabled=True, default_scopes=SCOPES)
    revocation = RevocationOptions(enabled=True)
    server = routes.create_auth_routes(_Provider(origin), issuer, None, registration, revocation)
    metadata = routes.build_metadata(issuer, None, registration, revocation)
    metadata.authorization_response_iss_parameter_supported = True
    metadata.scopes_supported = SCOPES
    metadata.token_endpoint_auth_methods_supported = [
        "none",
        "client_secret_post",
        "client_secret_basic",
    ]
    methods = ["GET", "OPTIONS"]
    described = routes.cors_middleware(MetadataHandler(metadata).handle, methods)
    resource = routes.create_protected_resource_routes(
        AnyHttpUrl(f"{origin}/mcp"), [issuer], SCOPES, "MemoryHub"
    )
    return Router([Route(METADATA, described, methods=methods), *server, *resource])


class _Client(OAuthClientInformationFull):
    def validate_scope(self, requested_scope: str | None) -> list[str] | None:
        """Pass over scopes that are not ours. Some apps always ask for one of their own."""
        return [scope for scope in (requested_scope or "").split() if scope in SCOPES]

    def validate_redirect_uri(self, redirect_uri: AnyUrl | None) -> AnyUrl:
        """Let a program on the user's machine listen on any port, as RFC 8252 requires."""
        if redirect_uri and redirect_uri.host in _LOOPBACK:
            registered = map(_without_its_port, self.redirect_uris or [])
            if _without_its_port(redirect_uri) in registered:
                return redirect_uri
        return super().validate_redirect_uri(redirect_uri)


def _without_its_port(uri: AnyUrl) -> tuple[str | None, ...]:
    return uri.scheme, uri.host, uri.path, uri.query, uri.fragment


def _is_safe(uri: AnyUrl) -> bool:
    is_private = uri.scheme == "https" or (uri.scheme == "http" and uri.host in _LOOPBACK)
    is_an_apps = uri.scheme in _EDITORS or "." in uri.scheme  # as in RFC 8252
    return (is_private or is_an_apps) and uri.fragment is None and not uri.username


def _secret_of(client_id: str) -> str:
    """Derive a client's secret, so that none has to be stored."""
    return salted_hmac("connector", client_id, algorithm="sha256").hexdigest()


def _details(client_id: str) -> dict[str, object] | None:
    with suppress(ValueError):
        return (
            Connector.objects.filter(pk=UUID(client_id)).values_list("details", flat=True).first()
        )
    return None


class _Provider(
    provider.OAuthAuthorizationServerProvider[
        provider.AuthorizationCode, provider.RefreshToken, provider.AccessToken
    ]
):
    def __init__(self, origin: str) -> None:
        self.origin = origin

    async def get_client(self, client_id: str) -> OAuthClientInformationFull | None:
        if not (details := await in_a_thread(_details, client_id)):
            return None
        client = _Client.model_validate(details)
        if client.token_endpoint_auth_method != "none":
            client.client_secret = _secret_of(client.client_id)
        return client

    async def register_client(self, client_info: OAuthClientInformationFull) -> None:
        if not (client_info.redirect_uris and all(map(_is_safe, client_info.redirect_uris))):
            reason = "A redirect URI must be https, on loopback or an app's, with no fragment."
            raise provider.RegistrationError("invalid_redirect_uri", reason)
        stored = {"client_id", "redirect_uris", "grant_types", "token_endpoint_auth_method"}
        details = client_info.model_dump(mode="json", include=stored)
        details["client_name"] = storable(client_info.client_name or "")
        if len(text := str(details)) > LONGEST or "\\x00" in text:
            raise provider.RegistrationError("invalid_client_metadata", "It is too long or unfit.")
        if client_info.client_secret:
            client_info.client_secret = _secret_of(client_info.client_id)
        await in_a_thread(grants.register, UUID(client_info.client_id), details)

    async def authorize(
        self, client: OAuthClientInformationFull, params: provider.AuthorizationParams
    ) -> str:
        if params.resource and not self._is_ours(params.resource):
            raise provider.AuthorizeError("invalid_target", f"The resource is {self.origin}/mcp.")
        request = params.model_dump(mode="json")
        if len(text := str(request)) > LONGEST or "\\x00" in text:
            raise provider.AuthorizeError("invalid_request", "The request is too long or unfit.")
        sealed = grants.seal(request | {"client_id": client.client_id, "issuer": self.origin})
        return self.origin + reverse("consent", args=[sealed])

    def _is_ours(self, resource: str) -> bool:
        return resource.lower().rstrip("/").removesuffix("/mcp") == self.origin.lower()

    async def load_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: str
    ) -> provider.AuthorizationCode | None:
        if not (grant := await in_a_thread(grants.by_code, authorization_code)):
            return None
        values = grant.request | {
            "code": authorization_code,
            "scopes": grants.scopes_of(grant),
            "expires_at": (grant.key.created_at + grants.CODE_LIFE).timestamp(),
        }
        return provider.AuthorizationCode.model_validate(values)

    async def exchange_authorization_code(
        self, client: OAuthClientInformationFull, authorization_code: provider.AuthorizationCode
    ) -> OAuthToken:
        return _answer(await in_a_thread(grants.exchange, authorization_code.code))

    async def load_refresh_token(
        self, client: OAuthClientInformationFull, refresh_token: str
    ) -> provider.RefreshToken | None:
        if not (grant := await in_a_thread(grants.by_refresh_token, refresh_token)):
            return None
        # It may ask again for more than the user allowed. The answer says what it gets.
        scopes = [*SCOPES, "offline_access"]
        client_id = str(grant.connector_id)
        return provider.RefreshToken(token=refresh_token, client_id=client_id, scopes=scopes)

    async def exchange_refresh_token(
        self,
        client: OAuthClientInformationFull,
        refresh_token: provider.RefreshToken,
        scopes: list[str],
    ) -> OAuthToken:
        return _answer(await in_a_thread(grants.refresh, refresh_token.token))

    async def load_access_token(self, token: str) -> provider.AccessToken | None:
        """Find a token that is to be revoked. Requests are admitted by `key_auth`."""
        if not (grant := await in_a_thread(grants.by_access_token, token)):
            return None
        scopes = grants.scopes_of(grant)
        return provider.AccessToken(token=token, client_id=str(grant.connector_id), scopes=scopes)

    async def revoke_token(self, token: provider.AccessToken | provider.RefreshToken) -> None:
        is_access = isinstance(token, provider.AccessToken)
        find = grants.by_access_token if is_access else grants.by_refresh_token
        if grant := await in_a_thread(find, token.token):
            await in_a_thread(grants.end, grant)


def _answer(issued: tuple[Grant, str, str] | None) -> OAuthToken:
    if issued is None:
        raise provider.TokenError("invalid_grant", "It has been used already, or was revoked.")
    grant, access, renewal = issued
    return OAuthToken(
        access_token=access,
        refresh_token=renewal,
        expires_in=int(grants.TOKEN_LIFE.total_seconds()),
        scope=" ".join(grants.scopes_of(grant)),
    )
