#include "catalog/write_set.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "postings/entries.h"
#include "term/column_codec.h"

namespace hopgraph {
namespace {

constexpr uint8_t kClearsDefaultGraph = 1;
constexpr uint8_t kClearsNamedGraphs = 2;
constexpr uint8_t kClearsRegistry = 4;
constexpr uint8_t kKnownFlags = 7;
// The flags of a tablet, beside kClearsDefaultGraph.
constexpr uint8_t kHasSubjectClears = 2;
constexpr uint8_t kHasFacets = 4;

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

Statements InDefaultGraph(Column subjects, Column objects) {
  Entries rows = SortDistinct({std::move(subjects), std::move(objects), {}});
  return {Column::Repeat({}, rows.size()), std::move(rows.keys), std::move(rows.targets)};
}

Entries ToEntries(SubjectClears clears) {
  return {std::move(clears.subjects), std::move(clears.languages), {}};
}

SubjectClears ToClears(Entries entries) {
  return {std::move(entries.keys), std::move(entries.targets)};
}

bool ClearsWholeClassOf(const WriteSet& writes, NodeId predicate) {
  return predicate == kGraphRegistry ? writes.clear_registry : writes.clear_default_graph;
}

// Drops the writes that a later clearing of graphs undoes.
void DropGraphs(bool default_graph, bool named_graphs, TabletWrites& tablet) {
  DropGraphs(default_graph, named_graphs, tablet.erased);
  DropGraphs(default_graph, named_graphs, tablet.inserted);
  if (!default_graph) return;
  tablet.clear_default_graph = false;
  tablet.cleared = {};
  tablet.facets = {};
}

void DropCoveredInsertions(const SubjectClears& clears, TabletWrites& tablet) {
  Statements& inserted = tablet.inserted;
  const size_t named = inserted.DefaultGraphSize();
  Selection kept;
  for (uint32_t row = 0; row < named; ++row) {
    if (!clears.Covers(inserted.subjects[row], inserted.objects[row])) kept.push_back(row);
  }
  if (kept.size() == named) return;
  if (!tablet.facets.empty()) tablet.facets = tablet.facets.Gather(kept);
  for (size_t row = named; row < inserted.size(); ++row) kept.push_back(static_cast<uint32_t>(row));
  inserted = {inserted.graphs.Gather(kept), inserted.subjects.Gather(kept),
              inserted.objects.Gather(kept)};
}

// Finds ascending entries in ascending rows.
class RowFinder {
 public:
  explicit RowFinder(const Entries& rows) : rows_(rows) {}

  bool Find(const Entry& entry) {
    row_ = rows_.LowerBound(entry, row_);
    return row_ < rows_.size() && rows_[row_] == entry;
  }
  // The facets that go with the entry, or unbound.
  Term FacetsOf(const Entry& entry, const Column& facets) {
    return !facets.empty() && Find(entry) ? facets[row_] : Term();
  }

 private:
  const Entries& rows_;
  size_t row_ = 0;
};

bool ShareDefaultGraphRow(const Entries& many, const Entries& few) {
  RowFinder finder(many);
  for (size_t row = 0; !many.empty() && row < few.size() && !few.keys[row].bound(); ++row) {
    if (finder.Find(few[row])) return true;
  }
  return false;
}

// Makes `first` the effect of itself followed by `second`.
void Follow(TabletWrites& first, TabletWrites second) {
  if (second.clear_default_graph) {
    DropGraphs(/*default_graph=*/true, /*named_graphs=*/false, first);
    first.clear_default_graph = true;
  }
  if (second.cleared.size() > 0) {
    DropCoveredInsertions(second.cleared, first);
    first.cleared = ToClears(
        Patch(ToEntries(std::move(first.cleared)), {}, ToEntries(std::move(second.cleared))));
  }
  Entries erased_before = ToEntries(std::move(first.erased));
  Entries inserted_before = ToEntries(std::move(first.inserted));
  const Entries erased = ToEntries(std::move(second.erased));
  const Entries inserted = ToEntries(std::move(second.inserted));
  Entries all;
  if (first.facets.empty() && second.facets.empty() &&
      !ShareDefaultGraphRow(erased_before, inserted)) {
    all = Patch(std::move(inserted_before), erased, inserted);
  } else {
    all = Patch(inserted_before, erased, inserted);
    Column facets;
    const Term none = facets.arena().Make(Kind::kString, "");
    RowFinder later(inserted);
    RowFinder earlier(inserted_before);
    RowFinder gone(erased_before);
    for (size_t row = 0; row < all.size() && !all.keys[row].bound(); ++row) {
      Term packed = later.FacetsOf(all[row], second.facets);
      if (!packed.bound()) packed = earlier.FacetsOf(all[row], first.facets);
      // The erasure that this insertion undoes would have removed the facets.
      facets.Append(!packed.bound() && gone.Find(all[row]) ? none : packed);
    }
    facets.RetainOwnersOf(first.facets);
    facets.RetainOwnersOf(second.facets);
    first.facets = std::move(facets);
  }
  first.inserted = ToStatements(std::move(all));
  // NOLINTNEXTLINE(readability-suspicious-call-argument): an insertion undoes an erasure.
  first.erased = ToStatements(Patch(std::move(erased_before), inserted, erased));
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

bool AreTexts(const Column& column) {
  return (column.kinds() & ~(KindBit(Kind::kUnbound) | KindBit(Kind::kString))) == 0;
}

void EncodeTablet(const TabletWrites& tablet, std::string& out) {
  out.push_back(static_cast<char>((tablet.clear_default_graph ? kClearsDefaultGraph : 0) |
                                  (tablet.cleared.size() > 0 ? kHasSubjectClears : 0) |
                                  (tablet.facets.empty() ? 0 : kHasFacets)));
  if (tablet.cleared.size() > 0) {
    EncodeColumn(tablet.cleared.subjects, out);
    EncodeColumn(tablet.cleared.languages, out);
  }
  EncodeStatements(tablet.erased, out);
  EncodeStatements(tablet.inserted, out);
  if (!tablet.facets.empty()) EncodeColumn(tablet.facets, out);
}

Status DecodeTablet(ByteReader& in, TabletWrites& tablet) {
  const uint8_t flags = in.Byte();
  if (flags > kKnownFlags) return DataLoss("the writes to a tablet have unknown flags");
  tablet.clear_default_graph = (flags & kClearsDefaultGraph) != 0;
  if ((flags & kHasSubjectClears) != 0) {
    HG_ASSIGN_OR_RETURN(tablet.cleared.subjects, DecodeColumn(in));
    HG_ASSIGN_OR_RETURN(tablet.cleared.languages, DecodeColumn(in));
    if (tablet.cleared.languages.size() != tablet.cleared.size() ||
        !AreTexts(tablet.cleared.languages)) {
      return DataLoss("cleared subjects do not match their languages");
    }
  }
  HG_ASSIGN_OR_RETURN(tablet.erased, DecodeStatements(in));
  HG_ASSIGN_OR_RETURN(tablet.inserted, DecodeStatements(in));
  if ((flags & kHasFacets) == 0) return OkStatus();
  HG_ASSIGN_OR_RETURN(tablet.facets, DecodeColumn(in));
  if (tablet.facets.size() != tablet.inserted.DefaultGraphSize() || !AreTexts(tablet.facets)) {
    return DataLoss("facets do not match their statements");
  }
  return OkStatus();
}

}  // namespace

bool SubjectClears::Covers(Term subject, Term object) const {
  size_t row = 0;
  for (size_t end = size(); row < end;) {
    const size_t middle = std::midpoint(row, end);
    if (subjects[middle] < subject) {
      row = middle + 1;
    } else {
      end = middle;
    }
  }
  const std::string_view tag = object.kind == Kind::kLangString ? object.text().annotation() : "";
  for (; row < size() && subjects[row] == subject; ++row) {
    const Term language = languages[row];
    const auto same = [](char lower, char any) { return lower == absl::ascii_tolower(any); };
    if (!language.bound() || std::ranges::equal(language.text().value(), tag, same)) return true;
  }
  return false;
}

TabletWrites EdgeChanges::Sorted() && {
  TabletWrites inserting;
  if (facets.kinds() <= KindBit(Kind::kUnbound)) {
    inserting.inserted = InDefaultGraph(std::move(subjects), std::move(objects));
  } else {
    Entries rows = SortDistinct({subjects, objects, {}});
    inserting.facets = Column::Repeat({}, rows.size());
    for (size_t row = 0; row < facets.size(); ++row) {
      if (!facets[row].bound()) continue;
      inserting.facets.Set(rows.LowerBound({subjects[row], objects[row], {}}), facets[row]);
    }
    inserting.facets.RetainOwnersOf(facets);
    inserting.inserted = InDefaultGraph(std::move(rows.keys), std::move(rows.targets));
  }
  TabletWrites writes;
  if (erased_subjects.empty()) {
    writes = std::move(inserting);
  } else {
    writes.erased = InDefaultGraph(std::move(erased_subjects), std::move(erased_objects));
    Follow(writes, std::move(inserting));
  }
  writes.cleared = ToClears(SortDistinct(ToEntries(std::move(cleared))));
  return writes;
}

bool WriteSet::ClearsDefaultGraphOf(NodeId predicate) const {
  if (ClearsWholeClassOf(*this, predicate)) return true;
  const auto found = tablets.find(predicate);
  return found != tablets.end() && found->second.clear_default_graph;
}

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
      DropGraphs(ClearsWholeClassOf(later, predicate), later.clear_named_graphs, tablet);
      next = tablet.empty() ? tablets.erase(next) : std::next(next);
    }
    clear_default_graph |= later.clear_default_graph;
    clear_named_graphs |= later.clear_named_graphs;
    clear_registry |= later.clear_registry;
  }
  tablets.merge(later.tablets);  // Leaves behind those that both have.
  for (auto& [predicate, second] : later.tablets) Follow(tablets[predicate], std::move(second));
}

size_t WriteSet::bytes() const {
  size_t total = 0;
  for (const auto& [predicate, tablet] : tablets) {
    total += sizeof tablet + tablet.cleared.size() * sizeof(uint64_t) +
             tablet.cleared.languages.CopiedBytes() + tablet.facets.CopiedBytes();
    for (const Statements* statements : {&tablet.erased, &tablet.inserted}) {
      total += statements->size() * 2 * sizeof(uint64_t) + statements->objects.CopiedBytes();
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
    EncodeTablet(tablet, out);
  }
}

StatusOr<WriteSet> DecodeWriteSet(ByteReader& in) {
  const uint8_t flags = in.Byte();
  if (flags > kKnownFlags) return DataLoss("a write set has unknown flags");
  WriteSet writes{.clear_default_graph = (flags & kClearsDefaultGraph) != 0,
                  .clear_named_graphs = (flags & kClearsNamedGraphs) != 0,
                  .clear_registry = (flags & kClearsRegistry) != 0};
  for (uint64_t left = in.Varint(); left > 0; --left) {
    const NodeId predicate = in.Varint();
    HG_RETURN_IF_ERROR(DecodeTablet(in, writes.tablets[predicate]));
  }
  if (!in.ok()) return DataLoss("a write set is cut short");
  return writes;
}

}  // namespace hopgraph
