"""Message classes in a pool of our own, where they cannot collide with another package's."""

from importlib import resources

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory


def _load_pool() -> descriptor_pool.DescriptorPool:
    packed = (resources.files("hopgraph._proto") / "descriptors.binpb").read_bytes()
    pool = descriptor_pool.DescriptorPool()
    for file in descriptor_pb2.FileDescriptorSet.FromString(packed).file:
        pool.Add(file)
    return pool


_POOL = _load_pool()


def definitions(file: str) -> dict[str, object]:
    """The top-level messages of a .proto file, by name."""
    messages = _POOL.FindFileByName(file).message_types_by_name
    return {name: message_factory.GetMessageClass(each) for name, each in messages.items()}
