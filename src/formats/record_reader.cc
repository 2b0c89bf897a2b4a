#include "formats/record_reader.h"

#include <atomic>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "formats/lexical.h"
#include "formats/text_position.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

// What a chunk has to say once the lines before it are counted. Its own lines count from 1.
struct ChunkReport {
  std::vector<std::pair<TextPosition, std::string>> faults;
  uint64_t line_breaks = 0;
  Status failure;  // Of the source or the consumer.
  bool unreadable = false;
};

class RecordReader {
 public:
  RecordReader(ChunkReader& chunks, uint64_t first_line, const ReadOptions& options,
               const std::function<std::unique_ptr<RecordParser>()>& make_parser,
               const EmitQuads& emit)
      : options_(options),
        make_parser_(make_parser),
        emit_(emit),
        chunks_(chunks),
        line_(first_line) {}

  Status Run() {
    Work();
    HG_RETURN_IF_ERROR(helpers_.Wait());
    return status_;
  }

 private:
  void Work() {
    const std::unique_ptr<RecordParser> parser = make_parser_();
    QuadBuilder out(options_.graph, blank_prefix_);
    Buffer<char> bytes;
    while (true) {
      std::unique_lock lock(read_mutex_);
      if (stopping_ || chunks_.exhausted()) return;
      const uint64_t number = chunks_read_++;
      if (Status status = chunks_.Next(bytes); !status.ok()) {
        stopping_ = true;
        Submit(number, {.failure = std::move(status), .unreadable = true});
        return;
      }
      const uint64_t offset = std::exchange(bytes_read_, bytes_read_ + bytes.size());
      const bool more = !chunks_.exhausted();
      lock.unlock();
      if (more && options_.parallel && TaskGroup::HelperIdle()) {
        helpers_.TryRun([this] {
          Work();
          return OkStatus();
        });
      }
      const std::string_view text = AsText(bytes);
      const Chunk chunk{text, offset, FindInvalidUtf8(text) == std::string_view::npos};
      Submit(number, ParseChunk(chunk, *parser, out));
    }
  }

  ChunkReport ParseChunk(const Chunk& chunk, RecordParser& parser, QuadBuilder& out) {
    ChunkReport report;
    TextPosition position;
    size_t counted = 0;
    for (size_t at = 0; at < chunk.text.size();) {
      if (std::optional<Fault> fault = parser.Parse(chunk, at, out)) {
        position.Advance(chunk.text.substr(counted, fault->offset - counted));
        counted = fault->offset;
        report.faults.emplace_back(position, std::move(fault->cause));
        if (!options_.on_bad_line) {
          stopping_ = true;
          return report;
        }
      }
      if (!out.full() && at < chunk.text.size()) continue;
      if (Quads quads = out.Take(); !quads.empty()) report.failure = emit_(std::move(quads));
      if (!report.failure.ok()) {
        stopping_ = true;
        return report;
      }
    }
    position.Advance(chunk.text.substr(counted));
    report.line_breaks = position.line - 1;
    return report;
  }

  void Submit(uint64_t number, ChunkReport report) {
    const std::lock_guard lock(report_mutex_);
    waiting_.emplace(number, std::move(report));
    while (status_.ok()) {
      const auto next = waiting_.extract(chunks_reported_);
      if (next.empty()) return;
      ++chunks_reported_;
      status_ = Report(next.mapped());
    }
    stopping_ = true;
  }

  Status Report(const ChunkReport& report) {
    for (const auto& [position, cause] : report.faults) {
      const Status error =
          SyntaxError(options_.document_name, {line_ + position.line - 1, position.column}, cause);
      HG_RETURN_IF_ERROR(options_.on_bad_line ? options_.on_bad_line(error) : error);
    }
    line_ += report.line_breaks;
    return report.unreadable ? ReadError(options_.document_name, {line_}, report.failure)
                             : report.failure;
  }

  const ReadOptions& options_;
  const std::function<std::unique_ptr<RecordParser>()>& make_parser_;
  const EmitQuads& emit_;
  const std::string blank_prefix_ = FreshBlankPrefix();
  // No chunk is started once it is set, but those under way finish: an earlier fault may be in one.
  std::atomic<bool> stopping_ = false;

  std::mutex read_mutex_;  // Taken before report_mutex_.
  ChunkReader& chunks_;
  uint64_t chunks_read_ = 0;
  uint64_t bytes_read_ = 0;

  std::mutex report_mutex_;
  std::map<uint64_t, ChunkReport> waiting_;
  uint64_t chunks_reported_ = 0;
  uint64_t line_;
  Status status_;

  TaskGroup helpers_;
};

}  // namespace

Status ReadRecords(ChunkReader& chunks, uint64_t first_line, const ReadOptions& options,
                   const std::function<std::unique_ptr<RecordParser>()>& make_parser,
                   const EmitQuads& emit) {
  return RecordReader(chunks, first_line, options, make_parser, emit).Run();
}

}  // namespace hopgraph
