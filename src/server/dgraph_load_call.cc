#include "server/dgraph_load_call.h"

#include <vector>

#include "proto/hopgraph.pb.h"
#include "server/dgraph_protocol.h"

namespace hopgraph {
namespace {

Status EndedEarly() { return Cancelled("the load ended without a commit"); }

// The `text` messages up to the end of a file.
class StreamedFile final : public ByteSource {
 public:
  explicit StreamedFile(const DgraphLoadStream& stream) : stream_(stream) {}

  StatusOr<size_t> Read(std::span<char> buffer) override {
    while (rest_.empty() && !step_.has_end_of_file()) {
      if (!stream_.read(step_)) return EndedEarly();
      if (!step_.has_text() && !step_.has_end_of_file()) {
        return InvalidArgument("only 'text' and 'end_of_file' may follow 'file'");
      }
      rest_ = step_.text();
    }
    const size_t size = rest_.copy(buffer.data(), buffer.size());
    rest_.remove_prefix(size);
    return size;
  }

 private:
  const DgraphLoadStream& stream_;
  v1::LoadDgraphRequest step_;
  std::string_view rest_;
};

// The client reads only once it has sent the whole file, so the replies wait until then.
Status ReceiveFile(RequestContext& context, const v1::LoadDgraphRequest::File& file,
                   const DgraphLoadStream& stream, DgraphLoad& load) {
  DgraphDocument document{file.name(), file.json() ? DgraphFormat::kJson : DgraphFormat::kRdf};
  std::vector<v1::LoadDgraphReply> replies;
  Reservation memory(context.budget());
  if (file.skip_bad_lines()) {
    document.on_bad_line = [&](const Status& problem) {
      replies.emplace_back().set_bad_line(std::string(Message(problem)));
      return WithContext(memory.Grow(4 * sizeof(v1::LoadDgraphReply) + Message(problem).size()),
                         "listing the bad lines");
    };
  }
  StreamedFile source(stream);
  HG_ASSIGN_OR_RETURN(const uint64_t statements, load.Read(source, document));
  replies.emplace_back().set_statements(statements);
  for (const v1::LoadDgraphReply& reply : replies) {
    if (!stream.write(reply)) return EndedEarly();
  }
  return OkStatus();
}

}  // namespace

Status ServeDgraphLoad(RequestContext& context, DqlCommands& commands,
                       const DgraphLoadStream& stream) {
  v1::LoadDgraphRequest step;
  if (!stream.read(step) || !step.has_begin()) return InvalidArgument("a load starts with 'begin'");
  const v1::LoadDgraphRequest::Begin& begin = step.begin();
  Reservation memory(context.budget());
  HG_RETURN_IF_ERROR(ReserveForParsing(begin.schema().size(), memory));
  HG_ASSIGN_OR_RETURN(
      const auto load,
      commands.BeginLoad(context, {begin.schema(), begin.schema_name(), begin.new_uids()}));
  while (stream.read(step)) {
    if (step.has_commit()) return load->Commit();
    if (!step.has_file()) return InvalidArgument("expected 'file' or 'commit'");
    HG_RETURN_IF_ERROR(ReceiveFile(context, step.file(), stream, *load));
  }
  return EndedEarly();
}

}  // namespace hopgraph
