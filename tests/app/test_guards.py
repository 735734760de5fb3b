"""Each guard, against a server that the test started."""

import http.client
import re
import socket
import tempfile

import httpx
import pytest

from graftwise.app import guards
from graftwise.app.server import create_app
from graftwise.app.workspace import Workspace
from graftwise.tables import limits


@pytest.fixture
def stranger(served):
    with httpx.Client(base_url=served.guard.origin, trust_env=False) as client:
        yield client


def announced(served, length, cookie=True, kind="multipart/form-data; boundary=x"):
    """The status for a request that states a length, and sends none of its body."""
    link = http.client.HTTPConnection("127.0.0.1", served.guard.port, timeout=60)
    headers = {"content-length": str(length), "content-type": kind}
    if cookie:
        headers["cookie"] = f"graftwise-{served.guard.port}={served.guard.token}"
    link.request("POST", "/quit", headers=headers)
    status = link.getresponse().status
    link.close()
    return status


@pytest.mark.parametrize("address", ["/", "/static/app.css", "/nothing", "/?token=", "/?token=é"])
def test_nothing_is_served_without_the_token(served, stranger, address):
    answer = stranger.get(address)
    assert answer.status_code == 403
    assert "locked" in answer.text
    assert served.guard.csrf not in answer.text
    assert "set-cookie" not in answer.headers


def test_the_token_becomes_a_cookie_and_leaves_the_address(served, stranger):
    answer = stranger.get(served.guard.address)
    assert (answer.status_code, answer.headers["location"]) == (303, "/")
    assert {"HttpOnly", "SameSite=lax"} <= set(answer.headers["set-cookie"].split("; "))
    assert stranger.get("/static/app.css").status_code == 200


@pytest.mark.parametrize(
    "headers, status",
    [
        ({"host": "rebound.invalid"}, 400),
        ({"host": "127.0.0.1"}, 400),
        ({"origin": "http://other.invalid"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "same-site", "sec-fetch-dest": "script"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "iframe"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 200),
    ],
)
def test_host_and_origin(served, headers, status):
    assert served.get("/", headers=headers).status_code == status


def test_every_form_needs_the_secret_of_our_pages(served, patients):
    study = served.add_study(patients())
    app = create_app(served.workspace, served.guard)
    posts = [path for path, ways in app.openapi()["paths"].items() if "post" in ways]
    assert "/quit" in posts
    for path in posts:
        address = re.sub(r"\{.*?\}", "1", path.replace("{study_key}", study.key))
        for fields in ({}, {"csrf": served.guard.token}):
            assert served.client.post(address, data=fields).status_code == 403, path


@pytest.mark.parametrize("address", ["/", "/static/app.css", "/nothing"])
def test_every_answer_is_unstored_and_under_the_policy(served, stranger, address):
    for answer in (served.get(address), stranger.get(address)):
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "unsafe" not in policy
        assert answer.headers["cache-control"] == "no-store"


@pytest.mark.parametrize(
    "address", ["/docs", "/redoc", "/openapi.json", "/static/%2e%2e/guards.py", "/studies/0/table"]
)
def test_what_is_not_a_screen_is_a_calm_page(served, address):
    answer = served.get(address)
    assert (answer.status_code, "That is not here" in answer.text) == (404, True)


def test_a_long_body_is_refused_before_it_is_sent(served):
    assert announced(served, 2 * limits.BYTES) == 413
    assert announced(served, guards.FORM_BYTES + 1, kind="application/x-www-form-urlencoded") == 413
    assert announced(served, 1000, cookie=False) == 403


def test_a_body_of_unstated_length_is_cut_off(served, monkeypatch):
    monkeypatch.setattr(guards, "FORM_BYTES", 1000)
    kind = {"content-type": "application/x-www-form-urlencoded"}
    answer = served.client.post("/quit", content=iter([b"a=1&" * 200] * 3), headers=kind)
    assert (answer.status_code, "too large" in answer.text) == (413, True)


@pytest.mark.parametrize("is_cut_short", [False, True])
def test_an_uploads_temporary_file_is_closed(served, monkeypatch, capfd, is_cut_short):
    made = []

    def noted(**options):
        made.append(tempfile.SpooledTemporaryFile(**options))  # noqa: SIM115
        return made[-1]

    monkeypatch.setattr("starlette.formparsers.SpooledTemporaryFile", noted)
    sent = served.client.build_request("POST", "/quit", files={"f": ("a.csv", b"1\n" * 10**6)})
    head = "".join(f"{name}: {value}\r\n" for name, value in sent.headers.items())
    with socket.create_connection(("127.0.0.1", served.guard.port)) as link:
        link.sendall(f"POST /quit HTTP/1.1\r\n{head}\r\n".encode())
        link.sendall(sent.read()[: -100 if is_cut_short else None])
        if is_cut_short:
            link.shutdown(socket.SHUT_WR)
        link.recv(100)
    for _ in range(200):
        if served.get("/quit") and made and made[0].closed:
            break
    assert [file.closed for file in made] == [True]
    assert "fault" not in capfd.readouterr().err


def test_a_fault_of_ours_is_shown_and_logged_without_its_text(served, monkeypatch, capfd, caplog):
    def fail(self):
        raise KeyError("Jane Doe")

    monkeypatch.setattr(Workspace, "studies", fail)
    answer, log = served.get("/"), capfd.readouterr().err
    assert (answer.status_code, answer.headers["cache-control"]) == (500, "no-store")
    assert "Something went wrong" in answer.text
    assert "KeyError" in log and "in fail" in log
    assert "Jane" not in answer.text + log + caplog.text


def test_no_request_is_traced_even_if_a_collector_is_set_up(served, monkeypatch):
    asked = []
    for getter in ("trace.get_tracer_provider", "metrics.get_meter_provider"):
        monkeypatch.setattr(f"opentelemetry.{getter}", lambda: asked.append(1))
    assert served.get("/").status_code == 200
    assert not asked
