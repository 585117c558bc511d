"""Answers of Amazon's that SeaweedFS never gives, from a loopback stand-in."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from palate.errors import Unavailable
from palate.registry.store import Store


@pytest.fixture
def answers(monkeypatch):
    """A list of the next statuses and codes."""
    waiting = []

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("content-length", 0)))
            status, code = waiting.pop(0)
            body = f'<?xml version="1.0"?>\n<Error><Code>{code}</Code></Error>'.encode()
            self.send_response(status)
            self.send_header("ETag", '"a"')
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_PUT = do_HEAD = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "test")
        yield waiting
        server.shutdown()


def test_a_conflict_is_tried_again_while_the_key_is_absent(answers):
    answers += [(409, "ConditionalRequestConflict"), (404, "NoSuchKey"), (200, "")]
    assert Store("s3://palate").create("key", b"content")
    assert answers == []


@pytest.mark.parametrize(("status", "code"), [(404, "NoSuchBucket"), (403, "InvalidAccessKeyId")])
def test_an_error_keeps_its_code(answers, status, code):
    answers.append((status, code))
    with pytest.raises(Unavailable, match=code):
        Store("s3://palate").get("key")
