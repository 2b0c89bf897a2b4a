// generate_social TRIPLES SEED writes a social graph to standard output as N-Triples.
#include <charconv>
#include <exception>
#include <iostream>
#include <string_view>

#include "social_graph.h"
#include "triple_writer.h"

namespace {

bool Parse(std::string_view text, uint64_t& number) {
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end();
}

}  // namespace

int main(int argc, char** argv) {
  uint64_t triples = 0;
  uint64_t seed = 0;
  if (argc != 3 || !Parse(argv[1], triples) || !Parse(argv[2], seed) ||
      triples < hopgraph::kLeastSocialTriples) {
    std::cerr << "usage: generate_social TRIPLES SEED > FILE.nt, with TRIPLES at least "
              << hopgraph::kLeastSocialTriples << '\n';
    return 2;
  }
  try {
    hopgraph::TripleWriter out(stdout);
    hopgraph::WriteSocialGraph(triples, seed, out);
  } catch (const std::exception& error) {
    std::cerr << "generate_social: " << error.what() << '\n';
    return 1;
  }
  return 0;
}
