// Without arguments, a target replays its seeds. With any, it is libFuzzer's, if it was linked with
// that, and first writes the seeds into the folder that HOPGRAPH_FUZZ_SEEDS names.
#include "driver.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph::fuzz {
namespace {

const std::vector<Decoder>& AllDecoders() {
  static const std::vector<Decoder> decoders = Decoders();
  return decoders;
}

// Each seed must be accepted, so that none goes stale. It is also cut short and changed in places.
int ReplaySeeds() {
  constexpr size_t kPlaces = 16;
  int refused = 0;
  for (const Decoder& decoder : AllDecoders()) {
    Require(!decoder.seeds.empty(), decoder.name);
    for (const std::string& seed : decoder.seeds) {
      if (!decoder.check(seed)) {
        fmt::print(stderr, "{} refuses its seed:\n{}\n", decoder.name, seed);
        ++refused;
      }
      for (size_t at = 0; at < seed.size(); at += seed.size() / kPlaces + 1) {
        std::string changed = seed;
        changed[at] = static_cast<char>(changed[at] ^ (1 << at % 8));
        decoder.check(changed);
        decoder.check(seed.substr(0, at));
      }
    }
  }
  return refused == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace

void Require(bool holds, std::string_view detail, Where where) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: a property is broken\n{}\n", where.file_name(), where.line(), detail);
  std::abort();
}

void RequireEqual(std::string_view a, std::string_view b, Where where) {
  if (a != b) Require(false, fmt::format("{}\ndiffers from\n{}", a, b), where);
}

bool Accepted(const Status& status, absl::StatusCode code, Where where) {
  Require(status.ok() || status.code() == code, Message(status), where);
  return status.ok();
}

bool AcceptedText(const Status& status, std::string_view text, Where where) {
  if (Accepted(status, absl::StatusCode::kInvalidArgument, where)) return true;
  std::string message(Message(status));
  // A text within JSON has lines of its own.
  if (message.starts_with("in \"")) message.erase(0, message.find("\": ") + 3);
  size_t line = 0;
  size_t column = 0;
  if (std::sscanf(message.c_str(), "line %zu, column %zu:", &line, &column) != 2) {
    Require(std::sscanf(message.c_str(), "%zu:%zu:", &line, &column) == 2, message, where);
  }
  const size_t breaks = std::ranges::count(text, '\n') + std::ranges::count(text, '\r');
  Require(line >= 1 && line <= breaks + 1 && column >= 1 && column <= text.size() + 1, message,
          where);
  return false;
}

Decoder Codec(std::string name, std::function<StatusOr<std::string>(std::string_view)> recode,
              Texts seeds) {
  for (const std::string& seed : seeds) Require(recode(seed).value_or("") == seed, name);
  const auto check = [name, recode = std::move(recode)](std::string_view input) {
    const StatusOr<std::string> once = recode(input);
    if (!Accepted(once.status(), absl::StatusCode::kDataLoss)) return false;
    const StatusOr<std::string> twice = recode(*once);
    Require(twice.ok() && *twice == *once, name);
    return true;
  };
  return {std::move(name), check, std::move(seeds)};
}

std::string_view TakeLine(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

MemoryBudget& Budget() {
  static auto* const budget = new MemoryBudget(256 << 20);  // Outlives every static.
  return *budget;
}

std::string FileText(std::string_view path) {
  const std::ifstream file(std::filesystem::path(HOPGRAPH_ROOT) / path);
  Require(file.is_open(), path);
  std::ostringstream text;
  text << file.rdbuf();
  return text.str();
}

Texts Excerpts(std::string_view folder, std::string_view open, std::string_view close) {
  const std::filesystem::directory_iterator files(std::filesystem::path(HOPGRAPH_ROOT) / folder);
  Texts excerpts;
  for (const auto& file : std::set(begin(files), end(files))) {
    const std::string text = FileText(file.path().string());
    for (size_t at = text.find(open); at != std::string::npos; at = text.find(open, at)) {
      at += open.size();
      excerpts.push_back(text.substr(at, text.find(close, at) - at));
    }
  }
  return excerpts;
}

Column SampleTerms() {
  Column terms = SampleNodes(2, 1000);
  TextArena& arena = terms.arena();
  for (const Term term :
       {Term::Boolean(true), Term::Integer(-7), Term::Signed(Kind::kLong, 8),
        Term::Signed(Kind::kInt, 9), MakeLiteral("1.5", xsd::kDecimal, arena), Term::Double(0.25),
        MakeLiteral("2000-01-31T23:59:59Z", xsd::kDateTime, arena),
        MakeLiteral("2000-01-31", xsd::kDate, arena), arena.Make(Kind::kString, "a"),
        arena.Make(Kind::kLangString, "b", "de"), arena.Make(Kind::kLangString, "b", "en"),
        arena.Make(Kind::kTyped, "c", "x:type")}) {
    terms.Append(term);
  }
  return terms;
}

Column SampleNodes(size_t count, uint64_t step) {
  Column nodes;
  for (size_t i = 0; i < count; ++i) nodes.Append(Term::Node(kFirstNodeId + i * step));
  return nodes;
}

}  // namespace hopgraph::fuzz

#ifdef HOPGRAPH_LIBFUZZER

extern "C" int LLVMFuzzerInitialize(const int* argument_count, char*** /*arguments*/) {
  if (*argument_count == 1) std::exit(hopgraph::fuzz::ReplaySeeds());
  const auto& decoders = hopgraph::fuzz::AllDecoders();
  const char* const folder = std::getenv("HOPGRAPH_FUZZ_SEEDS");
  for (size_t i = 0; folder != nullptr && i < decoders.size(); ++i) {
    for (size_t seed = 0; seed < decoders[i].seeds.size(); ++seed) {
      std::ofstream(fmt::format("{}/{}-{}", folder, decoders[i].name, seed))
          << static_cast<char>(i) << decoders[i].seeds[seed];
    }
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  const auto& decoders = hopgraph::fuzz::AllDecoders();
  if (size > 0) decoders[static_cast<uint8_t>(*data) % decoders.size()].check({data + 1, size - 1});
  return 0;
}

#else

int main() { return hopgraph::fuzz::ReplaySeeds(); }

#endif
