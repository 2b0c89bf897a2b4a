"""Stands between a client and a server, and breaks their connection at a chosen point."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress

_DATA, _HEADERS = 0, 1  # Types of HTTP/2 frames.


class CuttingProxy:
    """Each `cut_…` holds for one connection. Later ones pass."""

    def __init__(self, server: str) -> None:
        host, port = server.split(":")
        self._server = (host, int(port))
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self.cuts = 0
        self._cut_reply: Callable[[int, int], bool] | None = None
        self._upload_left: int | None = None
        self._sockets = [self._listener]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut_before_reply(self, and_close: bool = False) -> None:
        """The server does the next request, but the client hears nothing of it."""

        def is_reply(kind: int, _: int) -> bool:
            if kind == _HEADERS and and_close:
                self._listener.shutdown(socket.SHUT_RDWR)
            return kind == _HEADERS

        self._cut_reply = is_reply

    def cut_reply_after(self, size: int, once: threading.Event | None = None) -> None:
        """With `once`, the reply stalls there until that is set."""

        def is_past(kind: int, length: int) -> bool:
            nonlocal size
            size -= length if kind == _DATA else 0
            return size < 0 and (once is None or once.wait())

        self._cut_reply = is_past

    def cut_request_after(self, size: int) -> None:
        self._upload_left = size

    def close(self) -> None:
        self._end(*self._sockets)
        for each in self._sockets:
            each.close()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                server = socket.create_connection(self._server)
                self._sockets += [client, server]
                for each in (client, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for copy in (self._copy_requests, self._copy_replies):
                    threading.Thread(target=copy, args=(client, server), daemon=True).start()

    def _copy_requests(self, client: socket.socket, server: socket.socket) -> None:
        with suppress(OSError):
            while data := client.recv(1 << 16):
                if self._upload_left is not None:
                    self._upload_left -= len(data)
                    if self._upload_left < 0:
                        self._upload_left = None
                        self.cuts += 1
                        break
                server.sendall(data)
        self._end(client, server)

    def _copy_replies(self, client: socket.socket, server: socket.socket) -> None:
        with suppress(OSError), server.makefile("rb") as frames:
            while len(head := frames.read(9)) == 9:
                body = frames.read(int.from_bytes(head[:3]))
                if self._cut_reply and self._cut_reply(head[3], len(body)):
                    self._cut_reply = None
                    self.cuts += 1
                    break
                client.sendall(head + body)
        self._end(client, server)

    @staticmethod
    def _end(*sockets: socket.socket) -> None:
        for each in sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
