"""A keep-alive HTTP client that does next to nothing while its clock runs.

http.client spends longer on a reply's headers than a fast engine does on a short query.
"""

import re
import socket
import time
from dataclasses import dataclass
from urllib.parse import urlsplit

_LENGTH = re.compile(rb"\r\ncontent-length: *(\d+)", re.IGNORECASE)
_LAST_CHUNK = b"\r\n0\r\n\r\n"


class QueryError(Exception):
    pass


@dataclass
class TimedReply:
    seconds: float  # From the first byte sent to the last byte received.
    body: bytes


def _join_chunks(chunked: bytes) -> bytes:
    chunks: list[bytes] = []
    start = 0
    while True:
        end = chunked.index(b"\r\n", start)
        size = int(chunked[start:end], 16)
        if size == 0:
            return b"".join(chunks)
        chunks.append(chunked[end + 2 : end + 2 + size])
        start = end + size + 4


class TimingClient:
    def __init__(self, url: str, limit: float) -> None:
        self._url = urlsplit(url)
        self._limit = limit
        self._socket: socket.socket | None = None
        self._buffer = bytearray(1 << 24)

    def close(self) -> None:
        if self._socket:
            self._socket.close()
            self._socket = None

    def post(self, target: str, content_type: str, text: str, accept: str = "*/*") -> TimedReply:
        """Raises TimeoutError, or QueryError if the server refuses."""
        content = text.encode()
        request = (
            f"POST {target} HTTP/1.1\r\nHost: {self._url.netloc}\r\nAccept: {accept}\r\n"
            f"Content-Type: {content_type}\r\nContent-Length: {len(content)}\r\n\r\n"
        ).encode() + content
        try:
            seconds, size = self._exchange(self._socket or self._connect(), request)
        except OSError:
            self.close()
            raise
        head, body = bytes(self._buffer[:size]).split(b"\r\n\r\n", 1)
        if not _LENGTH.search(head):
            body = _join_chunks(body)
        if b"\r\nconnection: close" in head.lower():
            self.close()
        if head.split()[1] != b"200":
            raise QueryError(body.decode(errors="replace").strip().partition("\n")[0])
        return TimedReply(seconds, body)

    def _connect(self) -> socket.socket:
        self._socket = socket.create_connection((self._url.hostname, self._url.port or 80))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._socket.settimeout(self._limit)
        return self._socket

    def _exchange(self, connection: socket.socket, request: bytes) -> tuple[float, int]:
        size = 0
        start = time.perf_counter()
        connection.sendall(request)
        while True:
            # Or a server that sends a reply in pieces would wait 40 ms for a delayed ACK.
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)
            received = connection.recv_into(memoryview(self._buffer)[size:])
            seconds = time.perf_counter() - start
            if received == 0:
                raise ConnectionError("the server closed the connection")
            if seconds > self._limit:
                raise TimeoutError
            size += received
            if self._holds_reply(size):
                return seconds, size
            if size == len(self._buffer):
                self._buffer.extend(bytes(size))

    def _holds_reply(self, size: int) -> bool:
        head_size = self._buffer.find(b"\r\n\r\n", 0, size)
        if head_size < 0:
            return False
        if length := _LENGTH.search(self._buffer, 0, head_size):
            return size >= head_size + 4 + int(length[1])
        # JSON holds no raw CRLF before a lone 0, so this cannot be a chunk's content.
        return self._buffer.endswith(_LAST_CHUNK, 0, size)
