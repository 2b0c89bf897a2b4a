#include "server/dgraph_protocol.h"

#include <google/protobuf/util/json_util.h>

#include "base/text.h"
#include "proto/dgraph.pb.h"
#include "server/limits.h"

namespace hopgraph {

Status ReserveForParsing(size_t bytes, Reservation& memory) {
  constexpr size_t kParsedBytesPerByte = 6;
  if (bytes > limits::kRequestBytes) {
    return InvalidArgument("the request passes {} MiB", limits::kRequestBytes >> 20);
  }
  return WithContext(memory.Grow(bytes * kParsedBytesPerByte), "parsing the request");
}

Status AsDgraphError(const Status& status) {
  if (absl::IsAborted(status)) {
    return Aborted("Transaction has been aborted. Please retry: {}", Message(status));
  }
  if (absl::IsFailedPrecondition(status)) return InvalidArgument("{}", Message(status));
  return status;
}

StatusOr<DqlAlteration> AlterationOf(const api::Operation& operation) {
  using Type = DqlAlteration::Type;
  const api::Operation::DropOp drop = operation.drop_op();
  std::vector<DqlAlteration> asked;
  if (!operation.schema().empty()) {
    asked.push_back({Type::kSchema, operation.schema(), operation.run_in_background()});
  }
  if (operation.drop_all() || drop == api::Operation::ALL) asked.push_back({Type::kDropAll});
  if (drop == api::Operation::DATA) asked.push_back({Type::kDropData});
  if (!operation.drop_attr().empty()) {
    asked.push_back({Type::kDropPredicate, operation.drop_attr()});
  } else if (drop == api::Operation::ATTR) {
    asked.push_back({Type::kDropPredicate, operation.drop_value()});
  }
  if (drop == api::Operation::TYPE) asked.push_back({Type::kDropType, operation.drop_value()});
  if (asked.size() != 1) {
    return InvalidArgument("an operation holds either a schema or one drop, and this one holds {}",
                           asked.empty() ? "neither" : "more");
  }
  return std::move(asked[0]);
}

StatusOr<DqlAlteration> ParseAlteration(std::string body) {
  const size_t start = body.find_first_not_of(
      " \t\r\n", body.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  api::Operation operation;
  if (start == std::string::npos || body[start] != '{') {
    operation.set_schema(std::move(body));
  } else if (const auto read =
                 google::protobuf::util::JsonStringToMessage(body.substr(start), &operation);
             !read.ok()) {
    return InvalidArgument("the body is not an operation in JSON: {}", read.message().as_string());
  }
  return AlterationOf(operation);
}

}  // namespace hopgraph
