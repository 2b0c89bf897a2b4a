#include "formats/chunk_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/text.h"
#include "formats/limits.h"

namespace hopgraph {
namespace {

void DropFront(Buffer<char>& bytes, size_t count) {
  if (count == 0) return;
  std::copy(bytes.begin() + count, bytes.end(), bytes.begin());
  bytes.resize(bytes.size() - count);
}

}  // namespace

Status ChunkReader::Next(Buffer<char>& chunk, size_t keep) {
  DropFront(chunk, chunk.size() - keep);
  chunk.append(carried_);
  carried_.clear();
  if (!std::exchange(started_, true)) {
    HG_RETURN_IF_ERROR(FillTo(chunk, kByteOrderMark.size()));
    if (AsText(chunk) == kByteOrderMark) chunk.clear();
  }
  while (chunk.size() <= kMaxRecordBytes || ended_) {
    const size_t size = std::max(chunk_bytes_, 2 * chunk.size());
    HG_RETURN_IF_ERROR(FillTo(chunk, std::min(size, kMaxRecordBytes + 1)));
    if (ended_) return OkStatus();
    if (const size_t cut = find_cut_(AsText(chunk).substr(keep)); cut > 0) {
      carried_ = AsText(chunk).substr(keep + cut);
      chunk.resize(keep + cut);
      return OkStatus();
    }
  }
  return RecordTooLong();
}

Status ChunkReader::FillTo(Buffer<char>& chunk, size_t size) {
  chunk.reserve(size);
  while (chunk.size() < size && !ended_) {
    HG_ASSIGN_OR_RETURN(const size_t added, source_.Read({chunk.end(), size - chunk.size()}));
    chunk.extend(added);
    ended_ = added == 0;
  }
  return OkStatus();
}

size_t CutAfterLastOf(std::string_view text, std::string_view delimiters) {
  if (text.ends_with('\r')) text.remove_suffix(1);
  // Not find_last_of, which makes a call for each byte of a long record.
  size_t cut = 0;
  for (const char delimiter : delimiters) {
    if (cut == text.size()) break;
    const void* const last = memrchr(text.data() + cut, delimiter, text.size() - cut);
    if (last != nullptr) cut = static_cast<const char*>(last) - text.data() + 1;
  }
  return cut;
}

}  // namespace hopgraph
