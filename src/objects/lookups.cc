#include "objects/lookups.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "base/unique.h"
#include "exec/chain.h"
#include "index/edge_time.h"
#include "planner/placement.h"
#include "term/uid.h"

namespace hopgraph::objects {
namespace {

enum : Var { kNumber, kSubject, kPredicate, kObject, kFacets, kTotal, kHigh, kLow, kSkip, kLimit };

// A row on its way in or out, with room for its arrays to grow.
constexpr size_t kBytesPerRow = 128;

// The input rows of a match.
struct Rows {
  explicit Rows(std::initializer_list<Var> variables)
      : values{.variables = variables, .columns = std::vector<Column>(variables.size())} {}

  void Add(std::initializer_list<Term> row) {
    for (size_t column = 0; const Term term : row) values.columns[column++].Append(term);
    ++values.rows;
  }

  Values values;
};

// What one replica set is asked.
struct ServerRows {
  Rows subjects{kNumber, kSubject};
  Rows windows{kNumber, kSubject, kPredicate, kHigh, kLow, kSkip, kLimit};
  Rows edges{kNumber, kSubject, kPredicate, kObject};
};

std::vector<Var> Outputs() { return {kNumber, kPredicate, kObject, kFacets, kTotal}; }

Pipeline PipelineOf(Branches branches) {
  Pipeline pipeline;
  pipeline.steps.push_back({std::move(branches), Outputs()});
  return pipeline;
}

Pipeline PipelineOf(ServerId server, ServerRows rows) {
  Branches branches;
  const auto add = [&](Values input, const GraphScope& graph, std::optional<ListPart> part) {
    if (input.rows == 0) return;
    std::vector<Step>& steps = branches.branches.emplace_back().steps;
    std::vector<Var> variables = input.variables;
    steps.push_back({HashJoin{std::move(input)}, std::move(variables)});
    const TriplePattern pattern{Var{kSubject}, Var{kPredicate}, Var{kObject}, graph};
    steps.push_back({Match{.pattern = pattern, .server = server, .part = part}, Outputs()});
  };
  const GraphScope with_facets{.type = GraphScope::Type::kFacets, .name = Var{kFacets}};
  add(std::move(rows.subjects.values), {}, ListPart{ListPart::Type::kLiterals});
  add(std::move(rows.windows.values), with_facets,
      ListPart{ListPart::Type::kNewest, kHigh, kLow, kSkip, kLimit, kTotal});
  // An edge that has facets comes out of both.
  add(rows.edges.values, {}, std::nullopt);
  add(std::move(rows.edges.values), with_facets, std::nullopt);
  return PipelineOf(std::move(branches));
}

ServerId ServerOf(const TabletInfo& tablet, NodeId subject) {
  for (const TabletShare& share : tablet.shares) {
    if (share.subjects.Contains(subject)) return share.server;
  }
  return tablet.server;
}

// Of an edge that came twice, it keeps the one with facets.
void PutInOrder(std::vector<FoundEdge>& edges) {
  std::ranges::sort(edges, {}, [](const FoundEdge& edge) {
    return std::pair(edge.object, !edge.facets.bound());
  });
  edges.erase(std::ranges::unique(edges, {}, &FoundEdge::object).begin(), edges.end());
  std::ranges::stable_sort(edges, std::greater(), &FoundEdge::time);
}

}  // namespace

Status Lookups::Run() {
  if (lookups_.empty()) return OkStatus();
  size_t rows = lookups_.size();
  for (const Lookup& lookup : lookups_) rows += lookup.uids.size();
  HG_RETURN_IF_ERROR(memory_.Grow(rows * kBytesPerRow));
  found_.resize(lookups_.size());
  HG_RETURN_IF_ERROR(ResolveTypes());
  HG_RETURN_IF_ERROR(Execute());
  for (Found& found : found_) PutInOrder(found.edges);
  return NameValues();
}

Status Lookups::ResolveTypes() {
  Column iris;
  std::vector<size_t> open;
  for (size_t i = 0; i < lookups_.size(); ++i) {
    if (lookups_[i].goal == Goal::kValues) continue;
    if (const PredicateSchema* schema = snapshot_.schema().Find(lookups_[i].type)) {
      found_[i].predicate = schema->id;
    } else {
      iris.Append(iris.arena().Make(Kind::kName, IriOfPredicate(lookups_[i].type)));
      open.push_back(i);
    }
  }
  if (open.empty()) return OkStatus();
  HG_ASSIGN_OR_RETURN(const Column ids,
                      snapshot_.names().ToIds(context_, iris, snapshot_.id_limit()));
  for (size_t row = 0; row < open.size(); ++row) {
    if (ids.kind(row) == Kind::kNode) found_[open[row]].predicate = ids[row].payload;
  }
  return OkStatus();
}

Status Lookups::Execute() {
  std::vector<NodeId> predicates;
  for (const Found& found : found_) {
    if (found.predicate != 0) predicates.push_back(found.predicate);
  }
  SortUnique(predicates);
  HG_ASSIGN_OR_RETURN(const std::vector<TabletInfo> tablets, snapshot_.Describe(predicates));
  const bool any_values = std::ranges::count(lookups_, Goal::kValues, &Lookup::goal) > 0;
  const std::vector<ServerId> servers = any_values ? snapshot_.Servers() : std::vector<ServerId>();

  std::map<ServerId, ServerRows> rows;
  for (size_t i = 0; i < lookups_.size(); ++i) {
    const Lookup& lookup = lookups_[i];
    const Term number = Term::Integer(static_cast<int64_t>(i));
    const Term subject = Term::Node(lookup.subject);
    if (lookup.goal == Goal::kValues) {
      for (const ServerId server : servers) rows[server].subjects.Add({number, subject});
    }
    const Term predicate = Term::Node(found_[i].predicate);
    if (predicate.payload == 0) continue;
    const auto place = std::ranges::lower_bound(predicates, predicate.payload) - predicates.begin();
    const ServerId server = ServerOf(tablets[place], lookup.subject);
    if (server == 0) continue;
    if (lookup.goal == Goal::kWindow) {
      constexpr uint64_t kPastEveryList = uint64_t{1} << 60;
      const auto [high, low, skip, limit] = lookup.window;
      rows[server].windows.Add({number, subject, predicate, Term::Integer(high), Term::Integer(low),
                                Term::Integer(static_cast<int64_t>(std::min(skip, kPastEveryList))),
                                Term::Integer(static_cast<int64_t>(limit))});
    }
    for (const Uid uid : lookup.uids) {
      rows[server].edges.Add({number, subject, predicate, Term::Node(NodeOfUid(uid))});
    }
  }
  if (rows.empty()) return OkStatus();

  Branches each_server{.overlap = true};
  for (auto& [server, own] : rows)
    each_server.branches.push_back(PipelineOf(server, std::move(own)));
  Pipeline pipeline = PipelineOf(std::move(each_server));
  PlaceHops(pipeline);
  const Runtime runtime{{context_, snapshot_.names(), snapshot_.id_limit()}, &snapshot_};
  std::mutex mutex;
  FunctionSink output([&](const Batch& batch) {
    const std::lock_guard lock(mutex);
    return Collect(batch);
  });
  return RunPipeline(pipeline, {.runtime = runtime, .parallel = false}, output);
}

Status Lookups::Collect(const Batch& batch) {
  const size_t text_before = text_.bytes();
  for (size_t row = 0; row < batch.rows; ++row) {
    Found& found = found_[batch.at(kNumber, row).signed_value()];
    const Term object = batch.at(kObject, row);
    if (object.is_literal()) {
      found.values.push_back({batch.at(kPredicate, row).payload, {}, text_.Copy(object)});
    } else if (object.bound()) {
      const Term facets = text_.Copy(batch.at(kFacets, row));
      found.edges.push_back({object.payload, TimeOfEdge(facets), facets});
    } else {
      found.total = batch.at(kTotal, row).signed_value();
    }
  }
  // The caller makes a second copy of the text.
  return memory_.Grow(batch.rows * kBytesPerRow + 2 * (text_.bytes() - text_before));
}

Status Lookups::NameValues() {
  absl::flat_hash_map<NodeId, std::string_view> names;
  Column open;
  for (const Found& found : found_) {
    for (const FoundValue& value : found.values) {
      const auto [name, is_new] = names.try_emplace(value.predicate);
      if (!is_new) continue;
      if (const PredicateSchema* schema = snapshot_.schema().Find(value.predicate)) {
        name->second = schema->name;
      } else {
        open.Append(Term::Node(value.predicate));
      }
    }
  }
  if (!open.empty()) {
    HG_ASSIGN_OR_RETURN(const Column iris, snapshot_.names().ToNames(context_, open));
    for (size_t row = 0; row < open.size(); ++row) {
      names[open[row].payload] =
          text_.Make(Kind::kString, PredicateOfIri(iris[row].text().value())).text().value();
    }
  }
  for (Found& found : found_) {
    for (FoundValue& value : found.values) value.name = names[value.predicate];
    std::ranges::sort(found.values, {},
                      [](const FoundValue& value) { return std::pair(value.name, value.value); });
  }
  return OkStatus();
}

}  // namespace hopgraph::objects
