"""`captionist serve`, over real connections."""

import http.client
import io
import json
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from helpers import photo, run, server
from urllib3 import encode_multipart_formdata

from captionist import Captioner
from captionist.web.server import MAX_BODY
from captionist.web.service import MAX_REQUESTS


@pytest.fixture(scope="module")
def address(branded):
    with server(branded, "serve") as process:
        yield urlsplit(process.address).netloc


def png(seed, colour="red"):
    photo(seed, colour=colour).save(file := io.BytesIO(), "png")
    return file.getvalue()


def ask(address, path, body=None, headers=None):
    connection = http.client.HTTPConnection(address)
    connection.request("GET" if body is None else "POST", path, body, headers or {})
    reply = connection.getresponse()
    text = reply.read()
    return reply.status, json.loads(text) if text.startswith(b"{") else text


def post(address, **fields):
    body, kind = encode_multipart_formdata(fields)
    return ask(address, "/caption", body, {"Content-Type": kind})


def test_it_gives_what_the_api_gives(address, branded):
    expected = Captioner.load(branded / "model").caption(png(0), facts={"brand": "Zoë"}, prefix="New").as_record()
    assert post(address, image=("a.png", png(0)), facts='{"brand": "Zoë"}', prefix="New") == (200, expected)
    assert post(address, image=("a.png", png(0)), brand="Zoë", prefix="New") == (200, expected)
    assert ask(address, "/caption?brand=Zo%C3%AB&prefix=New", png(0)) == (200, expected)
    assert ask(address, "/health")[1]["facts"] == ["brand"]


def test_eight_clients_each_get_their_own_answers(address):
    def caption(number):
        return post(address, image=("a.png", png(number)), brand=f"B{number}")[1]["caption"]

    assert list(ThreadPoolExecutor(8).map(caption, range(40))) == [f"B{n} Plain Red Patch" for n in range(40)]


def test_bad_input_gets_a_sentence_and_no_path_is_opened(address, branded):
    image, path = ("a.png", png(0)), str(branded.parent / "data/001.png")
    for fields, message in [
        ({"image": ("a.png", b"junk")}, "cannot be read"),
        ({"image": path}, "holds no image"),
        ({"image": image, "facts": "[1"}, "JSON object"),
        ({"image": image, "maker": "Acme"}, "does not know the fact 'maker'"),
        ({"image": image, "prefix": "a " * 200}, "over the limit"),
    ]:
        status, reply = post(address, **fields)
        assert status == 400 and message in reply["error"]
    assert ask(address, "/caption", path.encode())[0] == 400
    assert ask(address, "/caption", b"", {"Content-Length": MAX_BODY + 1})[0] == 413


def test_other_sites_are_refused(address):
    assert ask(address, "/caption", png(0), {"Origin": "http://other.test"})[0] == 403
    assert ask(address, "/health", headers={"Host": "other.test"})[0] == 400


def test_too_many_waiting_requests_are_turned_away_and_their_places_are_freed(address):
    def wait_for(count):
        assert any(ask(address, "/health")[1]["requests"] == count for _ in range(5000))

    host, port = address.split(":")
    stalled = [socket.create_connection((host, int(port))) for _ in range(MAX_REQUESTS)]
    for each in stalled:
        each.sendall(f"POST /caption HTTP/1.1\r\nHost: {address}\r\nContent-Length: 9\r\n\r\n".encode())
    wait_for(MAX_REQUESTS)
    assert ask(address, "/caption", png(0))[0] == 429
    for each in stalled:
        each.close()
    wait_for(0)
    assert ask(address, "/caption", png(0))[0] == 200


def test_a_port_that_is_taken_is_named(address, branded):
    assert "--port" in run("captionist", "serve", "--port", address.split(":")[1], cwd=branded, check=False).stderr
