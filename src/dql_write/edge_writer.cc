#include "dql_write/edge_writer.h"

#include <absl/container/flat_hash_set.h>

#include <array>

#include "dql_write/node_resolver.h"
#include "dql_write/predicate_changes.h"
#include "term/uid.h"

namespace hopgraph::dql {
namespace {

constexpr size_t kBytesPerBlankNode = 128;
// Few, since a row may be a password, which is slow to hash.
constexpr size_t kRowsPerCheck = 16;

// Numbers the predicates of a batch, in the order of their first rows.
struct PredicateNumbers {
  absl::flat_hash_map<Term, uint32_t, TermHash> by_name;
  std::vector<std::string_view> names;
  std::vector<uint32_t> first_rows;

  Selection Add(const Edges& edges) {
    Selection numbers;
    numbers.reserve(edges.size());
    for (uint32_t row = 0; row < edges.size(); ++row) {
      const auto [entry, added] = by_name.try_emplace(edges.predicates[row], names.size());
      if (added) {
        names.push_back(entry->first.text().value());
        first_rows.push_back(row);
      }
      numbers.push_back(entry->second);
    }
    return numbers;
  }
};

Status AtLineOf(const Edges& edges, size_t row, const Status& error) {
  const uint32_t line = edges.lines[row];
  return line == 0 ? error : WithContext(error, fmt::format("line {}", line));
}

// The predicates for which RDF text names one subject twice. Files are left out, as there the
// outcome would depend on where a batch ends.
absl::flat_hash_set<std::string_view> RepeatedInText(
    const Edges& edges, const absl::flat_hash_set<std::string_view>& among) {
  absl::flat_hash_set<std::string_view> repeated;
  if (edges.from_file) return repeated;
  absl::flat_hash_map<std::string_view, absl::flat_hash_set<Term, TermHash>> subjects;
  for (size_t row = 0; row < edges.size(); ++row) {
    const std::string_view name = edges.predicates[row].text().value();
    if (edges.lines[row] == 0 || !among.contains(name)) continue;
    if (!subjects[name].insert(edges.subjects[row]).second) repeated.insert(name);
  }
  return repeated;
}

// Calls `apply` for each row, and gives its error the row's line.
template <class Apply>
Status ForEachEdge(RequestContext& context, const Edges& edges, Apply apply) {
  for (size_t row = 0; row < edges.size(); ++row) {
    if (row % kRowsPerCheck == 0) HG_RETURN_IF_ERROR(context.Check());
    if (const Status status = apply(row); !status.ok()) return AtLineOf(edges, row, status);
  }
  return OkStatus();
}

}  // namespace

// Nodes make a list and values do not, unless the mutation has shown which.
PredicateSchema InferSchema(const Edges& edges, size_t row, bool seen_as_list,
                            bool seen_as_single) {
  const ValueType type = edges.objects[row].is_literal() ? edges.types[row] : ValueType::kUid;
  return {.name = std::string(edges.predicates[row].text().value()),
          .type = type,
          .list = seen_as_list || (type == ValueType::kUid && !seen_as_single),
          .inferred = true};
}

PredicateSchema TypePredicateSchema() {
  return {.name = std::string(kTypePredicate),
          .type = ValueType::kString,
          .list = true,
          .indexes = {{.tokenizer = Tokenizer::kExact}}};
}

Status EdgeWriter::MeetPredicates(std::span<const std::string_view> names) {
  std::vector<std::string_view> unknown;
  Column iris;
  for (const std::string_view name : names) {
    if (schema_.Find(name) != nullptr || unlisted_.contains(name)) continue;
    unknown.push_back(name);
    iris.Append(iris.arena().Make(Kind::kName, IriOfPredicate(name)));
  }
  if (unknown.empty()) return OkStatus();
  HG_ASSIGN_OR_RETURN(const Column ids, destination_.Bind(iris));
  for (size_t i = 0; i < unknown.size(); ++i) {
    Unlisted entry{.id = ids[i].payload};
    if (unknown[i] == kTypePredicate) {
      entry.inferred = inferred_.size();
      inferred_.emplace_back(TypePredicateSchema()).id = entry.id;
    } else {
      HG_ASSIGN_OR_RETURN(entry.open, destination_.IsOpen(entry.id));
    }
    unlisted_.emplace(unknown[i], entry);
  }
  return OkStatus();
}

void EdgeWriter::Infer(const Edges& set, std::span<const std::string_view> names,
                       std::span<const uint32_t> first_rows) {
  if (unlisted_.empty()) return;
  using NameSet = absl::flat_hash_set<std::string_view>;
  NameSet fresh;
  for (const std::string_view name : names) {
    const auto entry = unlisted_.find(name);
    if (entry == unlisted_.end() || entry->second.open || entry->second.inferred) continue;
    fresh.insert(name);
  }
  if (fresh.empty()) return;
  NameSet lists = RepeatedInText(set, fresh);
  lists.insert(set.list_predicates.begin(), set.list_predicates.end());
  const NameSet singles(set.single_predicates.begin(), set.single_predicates.end());
  for (size_t i = 0; i < names.size(); ++i) {
    if (!fresh.contains(names[i])) continue;
    Unlisted& entry = unlisted_.find(names[i])->second;
    entry.inferred = inferred_.size();
    inferred_.push_back(
        InferSchema(set, first_rows[i], lists.contains(names[i]), singles.contains(names[i])));
    inferred_.back().id = entry.id;
  }
}

StatusOr<WriteSet> EdgeWriter::Translate(const Edges& erase, const Edges& set) {
  Reservation working(context_.budget());  // The columns with ids, by predicate, and sorted.
  HG_RETURN_IF_ERROR(WithContext(working.Resize((erase.size() + set.size()) * 12 * sizeof(Term) +
                                                erase.objects.bytes() + set.objects.bytes()),
                                 "translating the mutation"));
  PredicateNumbers predicates;
  const Selection set_numbers = predicates.Add(set);
  const size_t set_predicates = predicates.names.size();
  const Selection erase_numbers = predicates.Add(erase);
  HG_RETURN_IF_ERROR(MeetPredicates(std::array{kTypePredicate}));
  HG_RETURN_IF_ERROR(MeetPredicates(predicates.names));
  Infer(set, std::span(predicates.names).first(set_predicates), predicates.first_rows);

  // Nothing can be erased from a predicate that does not exist, and its id stays 0.
  std::vector<NodeId> ids;
  std::vector<PredicateChanges> changes;
  for (const std::string_view name : predicates.names) {
    const PredicateSchema* schema = schema_.Find(name);
    NodeId id = schema != nullptr ? schema->id : 0;
    if (schema == nullptr) {
      const Unlisted& entry = unlisted_.find(name)->second;
      if (entry.inferred) schema = &inferred_[*entry.inferred];
      if (entry.inferred || entry.open) id = entry.id;
    }
    ids.push_back(id);
    changes.emplace_back(schema);
  }

  const std::array columns = {&set.subjects, &set.objects, &erase.subjects, &erase.objects};
  HG_ASSIGN_OR_RETURN(const auto nodes, ResolveNodes(columns, destination_, blank_nodes_));
  HG_RETURN_IF_ERROR(
      WithContext(memory_.Resize(blank_nodes_.size() * kBytesPerBlankNode), "naming blank nodes"));
  HG_RETURN_IF_ERROR(ForEachEdge(context_, erase, [&](size_t row) {
    PredicateChanges& target = changes[erase_numbers[row]];
    if (nodes[3][row].bound()) return target.Erase(nodes[2][row], nodes[3][row]);
    target.Clear(nodes[2][row], erase.languages[row]);
    return OkStatus();
  }));
  HG_RETURN_IF_ERROR(ForEachEdge(context_, set, [&](size_t row) {
    return changes[set_numbers[row]].Set(nodes[0][row], nodes[1][row], set.facets[row]);
  }));

  WriteSet writes;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (ids[i] != 0) writes.tablets.emplace(ids[i], std::move(changes[i]).Finish());
  }
  return writes;
}

}  // namespace hopgraph::dql
