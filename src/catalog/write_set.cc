#include "catalog/write_set.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>

#include "postings/entries.h"
#include "term/column_codec.h"

namespace hopgraph {
namespace {

constexpr uint8_t kClearsDefaultGraph = 1;
constexpr uint8_t kClearsNamedGraphs = 2;
constexpr uint8_t kClearsRegistry = 4;
constexpr uint8_t kKnownFlags = 7;

Entries ToEntries(Statements statements) {
  return {std::move(statements.graphs), std::move(statements.subjects),
          std::move(statements.objects)};
}

Statements ToStatements(Entries entries) {
  return {std::move(entries.keys), std::move(entries.targets), std::move(entries.extras)};
}

// The statements own their text, so that they outlive `quads` whoever owns its.
std::map<NodeId, TabletWrites> Inserting(const Quads& quads) {
  absl::flat_hash_map<NodeId, Entries> rows;
  for (size_t row = 0; row < quads.size(); ++row) {
    rows[quads.predicates[row].payload].AppendCopy(
        {quads.graphs[row], quads.subjects[row], quads.objects[row]});
  }
  std::map<NodeId, TabletWrites> tablets;
  for (auto& [predicate, entries] : rows) {
    tablets[predicate].inserted = ToStatements(SortDistinct(std::move(entries)));
  }
  return tablets;
}

void DropGraphs(bool default_graph, bool named_graphs, Statements& statements) {
  const size_t named = statements.DefaultGraphSize();
  const size_t begin = default_graph ? named : 0;
  const size_t end = named_graphs ? named : statements.size();
  if (end - begin == statements.size()) return;
  statements = ToStatements(ToEntries(std::move(statements)).Slice(begin, end));
}

void EncodeStatements(const Statements& statements, std::string& out) {
  EncodeColumn(statements.graphs, out);
  if (statements.size() == 0) return;
  EncodeColumn(statements.subjects, out);
  EncodeColumn(statements.objects, out);
}

StatusOr<Statements> DecodeStatements(ByteReader& in) {
  HG_ASSIGN_OR_RETURN(Entries entries, DecodeEntries(in));
  if (entries.extras.size() != entries.size()) return DataLoss("statements lack their objects");
  return ToStatements(std::move(entries));
}

}  // namespace

size_t Statements::DefaultGraphSize() const {
  // An unbound term has the payload 0, which no node has.
  return std::ranges::upper_bound(graphs.payloads(), 0U) - graphs.payloads().begin();
}

WriteSet WriteSet::Of(const Quads& erased, const Quads& inserted) {
  WriteSet writes{.tablets = Inserting(erased)};
  for (auto& [predicate, tablet] : writes.tablets) std::swap(tablet.erased, tablet.inserted);
  writes.Then({.tablets = Inserting(inserted)});
  return writes;
}

WriteSet WriteSet::Sequence(std::vector<WriteSet> steps) {
  for (size_t stride = 1; stride < steps.size(); stride *= 2) {
    for (size_t i = 0; i + stride < steps.size(); i += 2 * stride) {
      steps[i].Then(std::move(steps[i + stride]));
    }
  }
  return steps.empty() ? WriteSet() : std::move(steps.front());
}

void WriteSet::Then(WriteSet later) {
  if (later.clear_default_graph || later.clear_named_graphs || later.clear_registry) {
    for (auto next = tablets.begin(); next != tablets.end();) {
      auto& [predicate, tablet] = *next;
      const bool default_graph = later.ClearsDefaultGraphOf(predicate);
      DropGraphs(default_graph, later.clear_named_graphs, tablet.erased);
      DropGraphs(default_graph, later.clear_named_graphs, tablet.inserted);
      const bool emptied = tablet.erased.size() + tablet.inserted.size() == 0;
      next = emptied ? tablets.erase(next) : std::next(next);
    }
    clear_default_graph |= later.clear_default_graph;
    clear_named_graphs |= later.clear_named_graphs;
    clear_registry |= later.clear_registry;
  }
  tablets.merge(later.tablets);  // Leaves behind those that both have.
  for (auto& [predicate, second] : later.tablets) {
    TabletWrites& first = tablets[predicate];
    const Entries erased = ToEntries(std::move(second.erased));
    const Entries inserted = ToEntries(std::move(second.inserted));
    // NOLINTNEXTLINE(readability-suspicious-call-argument): an insertion undoes an erasure.
    first.erased = ToStatements(Patch(ToEntries(std::move(first.erased)), inserted, erased));
    first.inserted = ToStatements(Patch(ToEntries(std::move(first.inserted)), erased, inserted));
  }
}

size_t WriteSet::bytes() const {
  size_t total = 0;
  for (const auto& [predicate, tablet] : tablets) {
    total += sizeof tablet;
    for (const Statements* statements : {&tablet.erased, &tablet.inserted}) {
      total += statements->size() * 3 * sizeof(uint64_t);
      for (size_t row = 0; row < statements->size(); ++row) {
        const Term object = statements->objects[row];
        if (HasText(object.kind)) total += object.text().footprint();
      }
    }
  }
  return total;
}

void EncodeWriteSet(const WriteSet& writes, std::string& out) {
  out.push_back(static_cast<char>((writes.clear_default_graph ? kClearsDefaultGraph : 0) |
                                  (writes.clear_named_graphs ? kClearsNamedGraphs : 0) |
                                  (writes.clear_registry ? kClearsRegistry : 0)));
  PutVarint(out, writes.tablets.size());
  for (const auto& [predicate, tablet] : writes.tablets) {
    PutVarint(out, predicate);
    EncodeStatements(tablet.erased, out);
    EncodeStatements(tablet.inserted, out);
  }
}

StatusOr<WriteSet> DecodeWriteSet(ByteReader& in) {
  const uint8_t flags = in.Byte();
  if (flags > kKnownFlags) return DataLoss("a write set has unknown flags");
  WriteSet writes{.clear_default_graph = (flags & kClearsDefaultGraph) != 0,
                  .clear_named_graphs = (flags & kClearsNamedGraphs) != 0,
                  .clear_registry = (flags & kClearsRegistry) != 0};
  for (uint64_t left = in.Varint(); left > 0; --left) {
    TabletWrites& tablet = writes.tablets[in.Varint()];
    HG_ASSIGN_OR_RETURN(tablet.erased, DecodeStatements(in));
    HG_ASSIGN_OR_RETURN(tablet.inserted, DecodeStatements(in));
  }
  if (!in.ok()) return DataLoss("a write set is cut short");
  return writes;
}

}  // namespace hopgraph
