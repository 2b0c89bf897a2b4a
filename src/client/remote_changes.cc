#include "client/remote_changes.h"

#include <google/protobuf/util/json_util.h>

#include "client/connection.h"

namespace hopgraph {
namespace {

// Protobuf would quote the position, as it does every 64-bit number. These are below 2^53.
StatusOr<std::string> JsonLine(v1::Change& change) {
  const uint64_t position = change.position();
  change.clear_position();
  change.clear_more();
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  std::string json;
  if (!google::protobuf::util::MessageToJsonString(change, &json, options).ok()) {
    return Internal("commit {} cannot be written as JSON", position);
  }
  return fmt::format("{{\"position\":{},{}\n", position, std::string_view(json).substr(1));
}

}  // namespace

Status FollowChanges(RequestContext& context, const Remote& remote, std::optional<uint64_t> from,
                     const std::vector<std::string>& predicates,
                     absl::FunctionRef<void(uint64_t)> started,
                     absl::FunctionRef<Status(std::string_view)> print) {
  v1::ChangesRequest message;
  if (from) message.set_from(*from);
  for (const std::string& predicate : predicates) {
    HG_RETURN_IF_ERROR(CheckUtf8(predicate));
    message.add_predicates(predicate);
  }
  bool first = true;
  v1::Change whole;
  return ReadStream<v1::Change>(
      context, remote, &v1::Hopgraph::Stub::Changes, message,
      [&](const v1::Change& part) -> Status {
        if (std::exchange(first, false)) started(part.position());
        if (part.edits().empty() && !part.load() && !part.schema_changed() && whole.edits().empty())
          return OkStatus();
        whole.MergeFrom(part);
        if (part.more()) return OkStatus();
        HG_ASSIGN_OR_RETURN(const std::string line, JsonLine(whole));
        whole.Clear();
        return print(line);
      });
}

}  // namespace hopgraph
