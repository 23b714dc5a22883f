"""Requests to the learner's HTTP API, with retries."""

import http.client
import json
import os
import socket
import ssl
import threading
import time
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode, urlsplit

Reply = dict[str, Any]

# The learner gives up after 30 seconds, and says more of why than a timeout can.
TIMEOUT = 40.0


class Error(Exception):
    """A call has failed."""


class Refused(Error, ValueError):
    """The learner has said no, and would again. `status` is the HTTP status."""

    def __init__(self, message: str, status: int = 400, reply: Reply | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.reply = reply or {}


class Unavailable(Error, ConnectionError):
    """No learner has answered in time. What was sent may be stored."""


class _Connections(dict[tuple[int, str, str], http.client.HTTPConnection]):
    """One thread's connections, by process too, so that a fork opens its own."""

    def __del__(self) -> None:
        for connection in self.values():
            connection.close()


_thread = threading.local()


def _connection(scheme: str, host: str) -> http.client.HTTPConnection:
    connections: _Connections = vars(_thread).setdefault("connections", _Connections())
    key = os.getpid(), scheme, host
    if key not in connections:
        connections[key] = (http.client.HTTPSConnection if scheme == "https" else http.client.HTTPConnection)(host)
    return connections[key]


def _exchange(url: str, path: str, body: bytes | None, token: str | None, timeout: float) -> tuple[int, Reply]:
    base = urlsplit(url if "://" in url else f"http://{url}")
    if base.scheme not in ("http", "https"):
        raise ValueError(f"{base.scheme}:// is not the learner's HTTP address, such as http://127.0.0.1:9425")
    connection = _connection(base.scheme, base.netloc)
    try:
        if connection.sock is None:
            connection.timeout = TIMEOUT
            connection.connect()
        sock: socket.socket = connection.sock
        sock.settimeout(timeout)
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        connection.request("GET" if body is None else "POST", base.path.rstrip("/") + path, body, headers)
        response = connection.getresponse()
        text = response.read()
    except BaseException:
        connection.close()  # or the next request would read this one's reply
        raise
    try:
        return response.status, json.loads(text)
    except ValueError:
        return max(response.status, 400), {"error": f"{response.status} {response.reason}, from something that is no learner"}


def call(
    url: str, topic: str, query: Mapping[str, object], body: bytes | None, token: str | None, patience: float, timeout: float = TIMEOUT
) -> Reply:
    """Returns the reply to a request, which must be safe to repeat. A query's None is left out."""
    path = f"/api/{topic}?" + urlencode({key: value for key, value in query.items() if value is not None})
    deadline, pause = time.monotonic() + patience, 0.0
    while True:
        try:
            status, reply = _exchange(url, path, body, token, timeout)
        except (ssl.SSLCertVerificationError, http.client.InvalidURL) as error:
            raise Error(f"{url}: {error}") from error
        except (OSError, http.client.HTTPException) as error:
            cause = str(error) or type(error).__name__
        else:
            if status == 200:
                return reply
            cause = reply.get("error", "it is stored, but no learner has applied it yet")
            if status not in (202, 429, 502, 503, 504):
                raise Refused(cause, status, reply)
        # The first failure may only be a connection that has been idle too long.
        if pause and time.monotonic() + pause > deadline:
            raise Unavailable(f"no answer from the learner at {url}: {cause}")
        time.sleep(pause)
        pause = min(2 * pause + 0.02, 1.0)
