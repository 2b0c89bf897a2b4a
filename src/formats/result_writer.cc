#include "formats/result_writer.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "formats/output_syntax.h"

namespace hopgraph {
namespace {

// Output waits until there is this much, so a small result leaves in one call.
constexpr size_t kHeldBytes = 64 << 10;
constexpr size_t kTypicalRowBytes = 256;

Status CheckNamed(const Column& column) {
  if ((column.kinds() & (KindBit(Kind::kNode) | KindBit(Kind::kDigest))) == 0) return OkStatus();
  return Internal("a result holds a node's id in place of its name");
}

class ResultWriter final : public ResultSink {
 public:
  ResultWriter(Format format, std::function<Status(std::string_view)> write)
      : format_(format), write_(std::move(write)) {}

  Status Boolean(bool value) override {
    held_ = BooleanDocument(format_, value);
    return held_.empty() ? CannotHold("the answer of an ASK") : OkStatus();
  }

  Status BeginTable(std::span<const std::string> variables) override {
    table_ = TableSyntax::Make(format_, variables);
    if (table_ == nullptr) return CannotHold("the rows of a SELECT");
    Begin(table_->envelope());
    return OkStatus();
  }

  Status Rows(std::span<const Column> columns, size_t count) override {
    for (const Column& column : columns) HG_RETURN_IF_ERROR(CheckNamed(column));
    return PutPieces(count, [&](size_t first, OutputText& out) {
      return table_->PutRows(columns, first, count, out);
    });
  }

  Status BeginGraph() override {
    graph_ = GraphSyntaxOf(format_);
    if (graph_.put_statements == nullptr) return CannotHold("statements");
    Begin(graph_.envelope);
    return OkStatus();
  }

  Status Statements(const Quads& quads) override {
    for (const Column* column : ColumnsOf(quads)) {
      HG_RETURN_IF_ERROR(CheckNamed(*column));
    }
    if (!graph_.holds_named_graphs && (quads.graphs.kinds() & KindBit(Kind::kName)) != 0) {
      return CannotHold("named graphs; ask for N-Quads or TriG");
    }
    return PutPieces(quads.size(), [&](size_t first, OutputText& out) {
      return graph_.put_statements(quads, first, out);
    });
  }

  Status End() override {
    const std::lock_guard lock(mutex_);
    return Write(held_.append(tail_));
  }

 private:
  Status CannotHold(std::string_view what) const {
    return InvalidArgument("{} cannot hold {}", MediaType(format_), what);
  }

  void Begin(const Envelope& envelope) {
    held_ = envelope.head;
    bytes_to_drop_ = envelope.separator.size();
    tail_ = envelope.tail;
  }

  // Makes the text outside the lock, so that threads overlap.
  Status PutPieces(size_t count, absl::FunctionRef<size_t(size_t, OutputText&)> put) {
    OutputText piece;
    piece.Reserve(std::min(count * kTypicalRowBytes, kPieceBytes + kPieceBytes / 8));
    for (size_t row = 0; row < count; piece.Clear()) {
      row = put(row, piece);
      HG_RETURN_IF_ERROR(piece.status());
      HG_RETURN_IF_ERROR(Send(piece.view()));
    }
    return OkStatus();
  }

  Status Send(std::string_view piece) {
    const std::lock_guard lock(mutex_);
    piece.remove_prefix(std::exchange(bytes_to_drop_, 0));
    if (piece.size() < kHeldBytes) held_.append(std::exchange(piece, {}));
    if (held_.size() + piece.size() < kHeldBytes) return status_;
    HG_RETURN_IF_ERROR(Write(held_));
    held_.clear();
    return Write(piece);
  }

  Status Write(std::string_view text) {
    if (status_.ok() && !text.empty()) status_ = write_(text);
    return status_;
  }

  const Format format_;
  const std::function<Status(std::string_view)> write_;
  std::unique_ptr<TableSyntax> table_;
  GraphSyntax graph_;
  std::string_view tail_;

  std::mutex mutex_;
  std::string held_;
  size_t bytes_to_drop_ = 0;
  Status status_;  // The first error of write_, which is then never called again.
};

}  // namespace

std::unique_ptr<ResultSink> MakeResultWriter(Format format,
                                             std::function<Status(std::string_view)> write) {
  return std::make_unique<ResultWriter>(format, std::move(write));
}

}  // namespace hopgraph
