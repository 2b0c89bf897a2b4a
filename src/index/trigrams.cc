#include "index/trigrams.h"

#include <absl/strings/ascii.h>
#include <unicode/uchar.h>

#include "index/code_points.h"

namespace hopgraph {
namespace {

constexpr int kCodePointBits = 21;
constexpr UChar32 kEndMark = 0x110000;  // Past the last character.

std::vector<int64_t> PackTrigrams(std::string_view text, bool marked) {
  std::vector<int64_t> trigrams;
  trigrams.reserve(text.size());
  uint64_t window = 0;
  size_t count = 0;
  const auto add = [&](UChar32 c) {
    window = ((window << kCodePointBits) | static_cast<uint64_t>(c)) & ~(uint64_t{1} << 63);
    if (++count >= 3) trigrams.push_back(static_cast<int64_t>(window));
  };
  if (marked) add(kEndMark);
  for (size_t at = 0; at < text.size();) {
    const UChar32 c = NextCodePoint(text, at);
    add(c < 0x80 ? absl::ascii_tolower(static_cast<unsigned char>(c))
                 : u_foldCase(c, U_FOLD_CASE_DEFAULT));
  }
  if (marked) add(kEndMark);
  return trigrams;
}

}  // namespace

std::vector<int64_t> TrigramsOfPart(std::string_view part) { return PackTrigrams(part, false); }

std::vector<int64_t> TrigramsOfWhole(std::string_view text) { return PackTrigrams(text, true); }

}  // namespace hopgraph
