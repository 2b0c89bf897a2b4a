// usage: generate_rmat SCALE SEED
// Writes a Graph500 R-MAT graph as N-Triples: 16 * 2^SCALE edges, some of them repeats and loops,
// among shuffled vertices <v:0> to <v:2^SCALE - 1>.
#include <fmt/compile.h>

#include <algorithm>
#include <cstdio>
#include <numeric>
#include <random>
#include <string>
#include <vector>

int main(int argc, char** argv) {
  if (argc != 3) {
    std::fputs("usage: generate_rmat SCALE SEED\n", stderr);
    return 2;
  }
  const int scale = std::stoi(argv[1]);
  std::mt19937_64 random(std::stoull(argv[2]));
  std::vector<uint32_t> names(size_t{1} << scale);
  std::iota(names.begin(), names.end(), 0);
  std::ranges::shuffle(names, random);

  // The quadrants' shares, 0.57, 0.19, 0.19 and 0.05, added up and out of 2^16.
  constexpr uint16_t kFirst = 37356;
  constexpr uint16_t kSecond = 49807;
  constexpr uint16_t kThird = 62259;
  fmt::memory_buffer text;
  for (size_t left = 16 * names.size(); left-- > 0;) {
    uint32_t from = 0;
    uint32_t to = 0;
    uint64_t bits = 0;
    for (int level = 0; level < scale; ++level) {
      bits = level % 4 == 0 ? random() : bits >> 16;
      const auto draw = static_cast<uint16_t>(bits);
      from = 2 * from + (draw >= kSecond);
      to = 2 * to + ((draw >= kFirst) ^ (draw >= kSecond) ^ (draw >= kThird));
    }
    fmt::format_to(fmt::appender(text), FMT_COMPILE("<v:{}> <v:link> <v:{}> .\n"), names[from],
                   names[to]);
    if (text.size() < (1 << 20) && left > 0) continue;
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) return 1;
    text.clear();
  }
}
