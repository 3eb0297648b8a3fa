"""The page on which a user lets a connector use their memory."""

from urllib.parse import urlencode, urlsplit

from django.http import HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from accounts.access import visible_projects
from accounts.forms import ConsentForm
from accounts.keys import grants
from accounts.pages import Request, actor_of, cleaned


class _ToTheApp(HttpResponseRedirect):
    def __init__(self, address: str) -> None:
        self.allowed_schemes = [urlsplit(address).scheme]
        super().__init__(address)


@require_http_methods(["GET", "POST"])
def consent(request: Request, sealed: str) -> HttpResponse:
    actor = actor_of(request)
    connector, asked = grants.unseal(sealed)
    back = urlsplit(asked["redirect_uri"])
    if request.method == "GET":
        context = {
            "name": grants.name_of(connector),
            "host": back.hostname if back.scheme in {"http", "https"} else f"{back.scheme}:",
            "asks_to_write": grants.asks_to_write(asked),
            "projects": visible_projects(actor),
        }
        return render(request, "accounts/consent.html", context)
    if "deny" in request.POST:
        answer = {"error": "access_denied"}
    else:
        rights = cleaned(ConsentForm(request.POST))
        answer = {"code": grants.allow(actor, sealed, rights.pop("project"), **rights)}
    answer["iss"] = asked["issuer"]
    if asked["state"] is not None:
        answer["state"] = asked["state"]
    query = "&".join(filter(None, [back.query, urlencode(answer)]))
    # The address was checked when the app registered it, and may have the app's own scheme.
    address = f"{asked['redirect_uri'].partition('?')[0]}?{query}"
    if request.htmx:
        return HttpResponse(headers={"HX-Redirect": address})
    return _ToTheApp(address)
