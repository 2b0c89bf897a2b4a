#include "documents.h"

#include <absl/strings/str_replace.h>

#include <map>
#include <mutex>

#include "status_matchers.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

std::string Outcome(std::string_view document, const ReadOptions& options) {
  const StatusOr<std::vector<Quads>> batches = ReadBatches(document, options);
  if (batches.ok()) return Describe(*batches);
  EXPECT_EQ(batches.status().code(), absl::StatusCode::kInvalidArgument);
  return std::string(Message(batches.status()));
}

}  // namespace

std::string Describe(const std::vector<Quads>& batches) {
  std::map<std::string, size_t> blanks;
  std::string text;
  for (const Quads& quads : batches) {
    for (size_t row = 0; row < quads.size(); ++row) {
      for (const Term term :
           {quads.subjects[row], quads.predicates[row], quads.objects[row], quads.graphs[row]}) {
        if (!term.bound()) continue;
        const std::string name = ToString(term);
        text += term.is_blank_name()
                    ? fmt::format("_:{}", blanks.emplace(name, blanks.size()).first->second)
                    : name;
        text += ' ';
      }
      text.back() = '\n';
    }
  }
  return absl::StrReplaceAll(
      text, {{std::string(rdf::kPrefix), ""}, {std::string(xsd::kPrefix), ""}, {"urn:data:", ""}});
}

StatusOr<std::vector<Quads>> ReadBatches(std::string_view document, const ReadOptions& options) {
  StringSource source(document);
  std::mutex mutex;
  std::vector<Quads> batches;
  HG_RETURN_IF_ERROR(ReadQuads(source, options, [&](Quads quads) {
    const std::lock_guard lock(mutex);
    batches.push_back(std::move(quads));
    return OkStatus();
  }));
  return batches;
}

std::string Read(std::string_view document, ReadOptions options) {
  std::string whole = Outcome(document, options);
  for (options.chunk_bytes = 1; options.chunk_bytes < 64; ++options.chunk_bytes) {
    EXPECT_EQ(Outcome(document, options), whole) << "in chunks of " << options.chunk_bytes;
  }
  return whole;
}

std::string Repeat(std::string_view text, size_t count) {
  std::string repeated;
  for (size_t i = 0; i < count; ++i) repeated += text;
  return repeated;
}

}  // namespace hopgraph
