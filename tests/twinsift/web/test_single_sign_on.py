"""Against a provider on loopback that can be made to answer wrongly."""

import json
import threading
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from joserfc import jwt
from joserfc.jwk import KeySet, RSAKey

from catalog.accounts import passwords
from tests.twinsift.operations.support import closed_port
from twinsift.operations.doctor import examine

KEY, OTHER_KEY = (RSAKey.generate_key(2048, {"kid": "1"}) for _key in range(2))
ANN = {"email": "Ann@example.org", "email_verified": True}


class Provider(BaseHTTPRequestHandler):
    """Answers for the sign-in that its server has been told of."""

    def do_GET(self):
        url = self.server.url
        metadata = {
            "issuer": url,
            "jwks_uri": f"{url}/keys",
            **{
                f"{one}_endpoint": f"{url}/{one}"
                for one in ("authorization", "token", "userinfo")
            },
        }
        replies = {"/keys": KeySet([KEY]).as_dict(), "/userinfo": self.server.userinfo}
        self.reply(200, replies.get(self.path, metadata))

    def do_POST(self):
        given = dict(
            parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode())
        )
        asked, secret = self.server.asked, b64encode(b"twinsift:secret").decode()
        is_right = (
            create_s256_code_challenge(given["code_verifier"])
            == asked["code_challenge"]
            and (given["code"], given["redirect_uri"])
            == ("code", asked["redirect_uri"])
            and self.headers["Authorization"] == f"Basic {secret}"
        )
        token = {
            "access_token": "a",
            "token_type": "Bearer",
            "id_token": self.server.token,
        }
        self.reply(*((200, token) if is_right else (400, {"error": "invalid_grant"})))

    def reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


@pytest.fixture
def provider(settings, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url = settings.OIDC_ISSUER = f"http://127.0.0.1:{server.server_port}"
        settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = "twinsift", "secret"
        server.userinfo = {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def ann(django_user_model):
    return django_user_model.objects.create_user("ann@example.org", password="secret")


@pytest.fixture
def sign_in(db, client, provider):
    """Gives the name of whoever is then signed in, or the refusal."""

    def sign_in(subject, claims, then="/account/", key=KEY, answered=None):
        client.logout()
        to = urlsplit(client.get("/sign-in/oidc/", {"next": then}).url)
        provider.asked = asked = dict(parse_qsl(to.query))
        now = int(time.time())
        usual = {
            "iss": provider.url,
            "sub": subject,
            "aud": "twinsift",
            "nonce": asked["nonce"],
            "iat": now,
            "exp": now + 60,
        }
        provider.token = jwt.encode({"alg": "RS256", "kid": "1"}, usual | claims, key)
        provider.userinfo |= {"sub": subject}
        answer = {"code": "code", "state": asked["state"]} | (answered or {})
        page = client.get(asked["redirect_uri"], answer, follow=True)
        sign_in.landed = page.request["PATH_INFO"]
        said = " ".join(map(str, page.context["messages"]))
        return page.context["user"].get_username() or said

    return sign_in


def test_a_person_is_found_by_address_once_and_by_subject_from_then_on(
    sign_in, ann, client
):
    assert "Use single sign-on" in client.get("/sign-in/").text
    assert (sign_in("1", ANN), sign_in.landed) == (ann.username, "/account/")
    ann.refresh_from_db()
    assert not ann.has_usable_password()
    assert (
        sign_in("1", {"email": "married@example.org"}, "//a.example/") == ann.username
    )
    assert sign_in.landed == "/"
    assert "No account is waiting" in sign_in("2", ANN)
    passwords.reset_password(ann)
    assert sign_in("2", ANN) == ann.username
    type(ann).objects.update(is_active=False)
    assert "deactivated" in sign_in("2", ANN)


def test_strangers_and_unverified_addresses_are_refused(
    sign_in, ann, django_user_model
):
    assert "No account" in sign_in("3", ANN | {"email": "eve@example.org"})
    assert "no verified" in sign_in("3", ANN | {"email_verified": False})
    assert "no verified" in sign_in("3", {"email": ANN["email"]})
    assert django_user_model.objects.count() == 1
    assert not ann.identities.exists()


def test_another_claim_may_give_the_name_also_from_userinfo(
    sign_in, bob, settings, provider
):
    settings.OIDC_NAME_CLAIM = "preferred_username"
    provider.userinfo = {"preferred_username": "bob"}
    assert sign_in("4", {}) == "bob"


@pytest.mark.parametrize(
    "wrong",
    [
        *({"claims": ANN | {name: "another"}} for name in ("nonce", "aud", "iss")),
        {"claims": ANN | {"exp": 1}},
        {"key": OTHER_KEY},
        {"answered": {"state": "another"}},
        {"answered": {"code": "another"}},
        {"answered": {"error": "access_denied"}},
    ],
)
def test_an_answer_that_is_not_the_providers_to_this_request_signs_nobody_in(
    sign_in, ann, wrong
):
    assert "Single sign-on failed" in sign_in("5", **{"claims": ANN} | wrong)
    assert sign_in("5", ANN) == ann.username


def test_a_provider_that_is_away_is_named_and_none_is_not_offered(
    sign_in, client, settings
):
    def level():
        return next(one.level for one in examine() if one.subject == "Sign-in")

    assert level() == "ok"
    with closed_port() as port:
        settings.OIDC_ISSUER = f"http://127.0.0.1:{port}"
        assert "sign-on failed" in client.get("/sign-in/oidc/", follow=True).text
        assert level() == "fault"
    settings.OIDC_ISSUER = ""
    assert client.get("/sign-in/oidc/").status_code == 404
    assert "single sign-on" not in client.get("/sign-in/").text
