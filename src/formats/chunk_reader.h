#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "base/buffer.h"
#include "base/byte_stream.h"
#include "base/status.h"

namespace hopgraph {

// Cuts a document into chunks of whole records, and drops its byte order mark.
class ChunkReader {
 public:
  // The end of the last whole record in `text`, which starts with a record; 0 if there is none.
  using FindCut = std::function<size_t(std::string_view text)>;

  ChunkReader(ByteSource& source, size_t chunk_bytes, FindCut find_cut)
      : source_(source), chunk_bytes_(chunk_bytes), find_cut_(std::move(find_cut)) {}

  // Keeps the last `keep` bytes of `chunk`, moved to its start, and adds what follows; nothing at
  // the end. The size grows in proportion to `keep`, so scanning those bytes again stays linear.
  // A record longer than kMaxRecordBytes fails with InvalidArgument.
  Status Next(Buffer<char>& chunk, size_t keep = 0);
  // Makes `text`, which must be what was last read, the start of the next chunk.
  void Unread(std::string_view text) { carried_.insert(0, text); }
  void set_find_cut(FindCut find_cut) { find_cut_ = std::move(find_cut); }
  bool exhausted() const { return ended_ && carried_.empty(); }

 private:
  Status FillTo(Buffer<char>& chunk, size_t size);

  ByteSource& source_;
  const size_t chunk_bytes_;
  FindCut find_cut_;
  std::string carried_;
  bool started_ = false;
  bool ended_ = false;
};

inline std::string_view AsText(const Buffer<char>& bytes) { return {bytes.data(), bytes.size()}; }

// The offset after the last of `delimiters`. A final CR does not count, as an LF may follow it.
size_t CutAfterLastOf(std::string_view text, std::string_view delimiters);
inline size_t CutAfterLastLine(std::string_view text) { return CutAfterLastOf(text, "\n\r"); }

}  // namespace hopgraph
