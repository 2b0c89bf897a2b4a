"""Changes a stopped node's data in a way that no checksum shows."""

import struct
from pathlib import Path

# RocksDB's write-ahead log is cut into blocks, which hold records with this header.
_BLOCK_BYTES = 32 << 10
_HEADER = struct.Struct("<IHB")  # Checksum, length and type.


def _masked_crc32c(data: bytes) -> int:
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ 0x82F63B78 * (crc & 1)
    crc ^= 0xFFFFFFFF
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def replace_in_log(store: Path, old: bytes, new: bytes) -> None:
    """Only what the node has written since its start is sure to be in the log."""
    assert len(old) == len(new)
    found = False
    for file in store.glob("*.log"):
        log = bytearray(file.read_bytes())
        for block in range(0, len(log), _BLOCK_BYTES):
            at = block
            while at + _HEADER.size <= min(block + _BLOCK_BYTES, len(log)):
                _, length, kind = _HEADER.unpack_from(log, at)
                record = slice(at + _HEADER.size, at + _HEADER.size + length)
                if old in log[record]:
                    found = True
                    log[record] = log[record].replace(old, new)
                    checksum = _masked_crc32c(bytes([kind]) + log[record])
                    _HEADER.pack_into(log, at, checksum, length, kind)
                at = record.stop
        file.write_bytes(log)
    assert found, f"{old!r} is in no log of {store}"
