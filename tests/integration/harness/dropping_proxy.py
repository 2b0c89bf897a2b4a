"""A gRPC proxy that loses the answers of one method."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import grpc


class _Forwarder(grpc.GenericRpcHandler):
    def __init__(self, channel: grpc.Channel, dropped: str) -> None:
        self._channel, self._dropped = channel, dropped

    def service(self, details: Any) -> Any:
        def forward(request: bytes, call: grpc.ServicerContext) -> Iterator[bytes]:
            method: Any = self._channel.unary_stream(details.method)
            replies = list(method(request))
            if details.method.endswith(f"/{self._dropped}"):
                call.abort(grpc.StatusCode.UNAVAILABLE, "the answer was lost")
            yield from replies

        return grpc.unary_stream_rpc_method_handler(forward)


@contextmanager
def dropping_proxy(server: str, method: str) -> Iterator[str]:
    """Yields its address. A call of `method` runs at `server` to its end, and then breaks."""
    with grpc.insecure_channel(server, [("grpc.enable_http_proxy", 0)]) as channel:
        proxy = grpc.server(ThreadPoolExecutor(4), [_Forwarder(channel, method)])
        port = proxy.add_insecure_port("127.0.0.1:0")
        proxy.start()
        try:
            yield f"127.0.0.1:{port}"
        finally:
            proxy.stop(None).wait()
