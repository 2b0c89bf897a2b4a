"""Calls of the native gRPC API, for those who need more control than a client gives."""

API = "/hopgraph.v1.Hopgraph"


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def field(number: int, value: int | bytes) -> bytes:
    """A protobuf message with one field."""
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    return _varint(number << 3 | 2) + _varint(len(value)) + value
