"""A gRPC client that goes by reflection, as grpcurl does."""

from typing import Any

import grpc
from google.protobuf import descriptor_pool, json_format, message_factory
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (  # type: ignore[import-untyped]
    ProtoReflectionDescriptorDatabase,
)


class Curl:
    def __init__(self, channel: grpc.Channel) -> None:
        self.channel = channel
        self.database = ProtoReflectionDescriptorDatabase(channel)
        self.pool = descriptor_pool.DescriptorPool(self.database)

    def call(self, name: str, service: str = "hopgraph.v1.Hopgraph", /, **fields: Any) -> list[Any]:
        """The request and the replies are in Protobuf's JSON form."""
        method = self.pool.FindServiceByName(service).methods_by_name[name]
        kinds = map(message_factory.GetMessageClass, (method.input_type, method.output_type))
        request, reply = kinds
        stream = self.channel.unary_stream(
            f"/{service}/{name}", request.SerializeToString, reply.FromString
        )
        replies = stream(json_format.ParseDict(fields, request()), timeout=60)
        return [json_format.MessageToDict(each) for each in replies]

    def refusal(self, *names: str, **fields: Any) -> str:
        """The code of a call that must fail."""
        try:
            replies = self.call(*names, **fields)
        except grpc.RpcError as error:
            return error.code().name
        raise AssertionError(f"{names} was not refused: {replies}")
