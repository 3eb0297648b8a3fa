import hypothesis
import pytest
import schemathesis
from django.core import signals
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from memoryhub.api import schema
from tests.documents import pdf
from tests.memoryhub.test_isolation import OWN, OWNED, PATHS, SITE_ADMINS, world  # noqa: F401
from tests.people import PASSWORD

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
SHARES = 2  # so that the processes of a test run can share the work


@pytest.fixture
def operations(world):  # noqa: F811
    loaded = schemathesis.openapi.from_dict(schema.document())
    loaded.app = get_wsgi_application()
    for signal in signals.request_started, signals.request_finished:  # as Django's client does
        signal.disconnect(close_old_connections)
    yield [result.ok() for result in loaded.get_all_operations()]
    for signal in signals.request_started, signals.request_finished:
        signal.connect(close_old_connections)


def test_the_schema_is_valid_and_served_with_its_page(client, db):
    validate_schema(client.get("/api/v1/schema/").json())
    assert not GENERATOR_STATS
    assert "https:" not in client.get("/api/v1/docs/").text


def path_of(name):
    return PATHS[name].replace("<uuid:", "{").replace("<str:", "{").replace(">", "}")


def check(case, person):
    with transaction.atomic():
        response = case.call_and_validate(
            headers={"Authorization": f"Bearer {person.key}"}, checks=CHECKS
        )
        transaction.set_rollback(True)
    return response


def test_every_operation_succeeds_in_the_shape_that_it_declares(
    desk,
    web,
    operations,  # It comes after those, since Django's client would connect the signals again.
    world,  # noqa: F811
    owner,
    admin,
):
    world.ids |= {"server_id": desk.id, "server_url": desk.url, "search_url": f"{web.url}/searxng"}
    routes = OWN | OWNED | SITE_ADMINS
    routes["POST Address"] = {"email": "new@example.com", "password": PASSWORD}
    tables = {(r.split()[0], path_of(r.split()[1])): fields for r, fields in routes.items()}
    for operation in operations:
        method = operation.method.upper()
        if operation.path.endswith("/accept/") or (method, operation.path) == (
            "DELETE",
            "/api/v1/me/",
        ):
            continue  # these cannot succeed for the owner
        fields, ids = world.filled(tables[method, operation.path])
        named = {
            parameter.name: str(ids[parameter.name]) for parameter in operation.path_parameters
        }
        given = {"query": fields} if method == "GET" else {"body": fields} if operation.body else {}
        if "file" in fields:
            fields["file"] = pdf("Changed") if fields["file"] == "document" else b"- I sail"
            given["media_type"] = "multipart/form-data"
        case = operation.Case(path_parameters=named, **given)
        person = admin if "/site/" in operation.path else owner
        person.sign_in()
        assert check(case, person).status_code < 300, operation.label


@pytest.mark.parametrize("share", range(SHARES))
@pytest.mark.slow
def test_schemathesis_finds_no_500_and_no_mismatch(operations, world, owner, share):  # noqa: F811
    owner.key  # noqa: B018 (made before the rollbacks)
    for operation in operations[share::SHARES]:
        real = {p.name: str(world.ids.get(p.name, "AGENTS.md")) for p in operation.path_parameters}
        modes = schemathesis.GenerationMode if operation.body or operation.query else []
        cases = [operation.as_strategy(generation_mode=mode) for mode in modes]

        @hypothesis.settings(
            max_examples=12 if cases else 1,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
        )
        @hypothesis.given(hypothesis.strategies.one_of(cases or [operation.as_strategy()]))
        def run(case):
            case.path_parameters = real  # noqa: B023 (it is run at once)
            check(case, owner)

        run()
