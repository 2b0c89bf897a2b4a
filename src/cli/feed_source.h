// What `hopgraph load --follow` reads: a file that grows and may be rotated, or a stream.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/descriptor.h"
#include "formats/growing_document.h"

namespace hopgraph {

// How far a feed has come. It knows its source by content, so that survives a rename or a copy.
struct SourcePosition {
  static StatusOr<SourcePosition> Parse(const std::string& text);
  std::string Print() const;

  GrowingDocument::Place place;
  std::string opening;  // A digest of the source through its first statement.
  std::string tail;     // One of the bytes just before `place`.
  std::string blank_prefix;
};

// One file or stream, from its start or from a position on.
class FeedSource {
 public:
  struct Options {
    std::string path;  // Of the file that is followed, or "-".
    ReadOptions reading;
    bool skips_bad_lines = false;
  };
  enum class Growth : uint8_t { kNone, kGrown, kRewritten };

  // `options` must outlive the results of these two.
  static StatusOr<std::unique_ptr<FeedSource>> Open(const Options& options,
                                                    const std::string& path);
  // The followed file or a rotated one, resumed at `position`. Null if none has it.
  static StatusOr<std::unique_ptr<FeedSource>> Find(const Options& options,
                                                    const SourcePosition& position);

  const std::string& path() const { return path_; }
  bool is_stream() const { return is_stream_; }
  bool ended() const { return ended_; }
  uint64_t line() const { return position_.place.line; }
  // Whether a row that Peek does not give has a line break, which must then be inside quotes.
  bool awaits_quote() const {
    return opened_ && !GrowingDocument::WholeLinesOf(pending(), ended_).empty();
  }

  // Moves to `position`, unless that is of another source. A file is of no use after that, and a
  // stream fails if it has had to drop bytes to find out.
  StatusOr<bool> Resume(const SourcePosition& position);
  // Takes in what has been added. A stream waits for that, or for its end.
  StatusOr<Growth> Read();
  // The file that its writer has gone on to, or null.
  StatusOr<std::unique_ptr<FeedSource>> Successor() const;
  // Lets a last line count that has no line end.
  void End() { ended_ = true; }

  // The next whole records among what has been read.
  StatusOr<GrowingDocument::Piece> Peek(size_t most_records);
  SourcePosition After(const GrowingDocument::Piece& piece) const;
  void MoveTo(SourcePosition after) { position_ = std::move(after); }

 private:
  FeedSource(const Options& options, std::string path, Descriptor descriptor, bool is_stream);

  uint64_t end() const { return start_ + bytes_.size(); }
  std::string_view pending() const {
    return std::string_view(bytes_).substr(position_.place.offset - start_);
  }
  std::string TailBefore(uint64_t offset) const;
  // Keeps only what TailBefore needs of the bytes before `offset`.
  void DropBefore(uint64_t offset);
  Status TryOpening(bool final);
  StatusOr<Growth> ReadFile();
  StatusOr<Growth> ReadStream();
  Status Failure() const;

  const Options& options_;
  const std::string path_;
  const Descriptor descriptor_;
  const bool is_stream_;
  GrowingDocument document_;
  bool opened_ = false;  // Whether `document_` has its opening.
  bool ended_ = false;
  SourcePosition position_;
  uint64_t start_ = 0;  // The offset of `bytes_`.
  std::string bytes_;
  std::string scratch_;
};

}  // namespace hopgraph
