"""Requests to the learner's HTTP API, with retries."""

import contextlib
import http.client
import json
import os
import ssl
import time
import weakref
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


class _Connection:
    """A connection that closes when it is dropped."""

    def __init__(self, scheme: str, host: str) -> None:
        self.http = (http.client.HTTPSConnection if scheme == "https" else http.client.HTTPConnection)(host, timeout=TIMEOUT)
        weakref.finalize(self, self.http.close)


# Connections with no request under way, by process too, so that a fork opens its own.
_idle: dict[tuple[int, str, str], list[_Connection]] = {}


class Request:
    """A request that is safe to repeat. It is sent at once, so that the caller can work while the learner does."""

    def __init__(self, url: str, topic: str, query: Mapping[str, object], body: bytes | None, token: str | None, timeout: float) -> None:
        self._base = urlsplit(url if "://" in url else f"http://{url}")
        if self._base.scheme not in ("http", "https"):
            raise ValueError(f"{self._base.scheme}:// is not the learner's HTTP address, such as http://127.0.0.1:9425")
        given = {key: value for key, value in query.items() if value is not None}
        self._path, self._body, self._timeout = f"{self._base.path.rstrip('/')}/api/{topic}?{urlencode(given)}", body, timeout
        self._headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        self._idle = _idle.setdefault((os.getpid(), self._base.scheme, self._base.netloc), [])
        self._sent: _Connection | None = None
        with contextlib.suppress(OSError, http.client.HTTPException):  # reply sends it again
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = None
            self._sent = self._send(connection)

    def _send(self, connection: _Connection | None) -> _Connection:
        connection = connection or _Connection(self._base.scheme, self._base.netloc)
        connection.http.request("GET" if self._body is None else "POST", self._path, self._body, self._headers)
        connection.http.sock.settimeout(self._timeout)
        return connection

    def _receive(self) -> tuple[int, Reply]:
        sent, self._sent = self._sent, None
        connection = sent or self._send(None)
        response = connection.http.getresponse()
        text = response.read()
        self._idle.append(connection)
        try:
            return response.status, json.loads(text)
        except ValueError:
            return max(response.status, 400), {"error": f"{response.status} {response.reason}, from something that is no learner"}

    def reply(self, patience: float) -> Reply:
        """Waits for the reply. While no learner answers, it sends the request again for so many seconds."""
        deadline, pause = time.monotonic() + patience, 0.0
        while True:
            try:
                status, reply = self._receive()
            except (ssl.SSLCertVerificationError, http.client.InvalidURL) as error:
                raise Error(f"{self._base.geturl()}: {error}") from error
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
                raise Unavailable(f"no answer from the learner at {self._base.geturl()}: {cause}")
            time.sleep(pause)
            pause = min(2 * pause + 0.02, 1.0)
