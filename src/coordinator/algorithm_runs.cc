#include "coordinator/algorithm_runs.h"

#include <absl/strings/numbers.h>
#include <fmt/ranges.h>

#include "analytics/jobs.h"
#include "coordinator/answers.h"
#include "coordinator/node_columns.h"
#include "coordinator/transaction.h"
#include "plan/functions.h"
#include "term/iri.h"
#include "term/typed_names.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

using analytics::Algorithm;
using analytics::Parameter;

// The variables of the plan. The results follow them.
enum : Var { kFrom, kTo, kFacets, kWeight, kMarked, kMarker, kFirstResult };

Query QueryOf(Relation relation) {
  return {std::move(relation), {}, {"from", "to", "facets", "weight", "marked", "marker"}};
}

Query AnyRowOf(Relation relation) {
  relation.clauses.emplace_back(Slice{.limit = 1});
  return QueryOf(std::move(relation));
}

TriplePattern EdgesOf(std::string_view predicate, Var subject = kFrom, Var object = kTo) {
  return {subject, OwnedTerm::Name(IriOfTypedPredicate(predicate)), object};
}

// The edges that have the facet, with it as their weight.
Relation WeightsOf(std::string_view predicate, const std::string& facet) {
  TriplePattern with_facets = EdgesOf(predicate);
  with_facets.graph = {.type = GraphScope::Type::kFacets, .name = Var{kFacets}};
  const Expression value{.op = Op::kCall,
                         .arguments = {Expression::Variable(kFacets),
                                       Expression::Constant(OwnedTerm(Kind::kString, facet))},
                         .constant = OwnedTerm(Kind::kString, function::kFacet)};
  return {{with_facets, Bind{kWeight, value},
           Filter{{.op = Op::kBound, .arguments = {Expression::Variable(kWeight)}}}}};
}

// Of parameters it finds only numbers, as seeds and markers have no place among them here.
template <class Named>
StatusOr<const Named*> FindDeclared(const Algorithm& algorithm, const std::vector<Named>& all,
                                    std::string_view sort, const std::string& name) {
  std::vector<std::string_view> names;
  for (const Named& each : all) {
    if constexpr (std::is_same_v<Named, Parameter>) {
      if (each.type != Parameter::Type::kInteger && each.type != Parameter::Type::kNumber) continue;
    }
    if (each.name == name) return &each;
    names.push_back(each.name);
  }
  if (names.empty()) names.emplace_back("none");
  return InvalidArgument("{} has no {} '{}'; it has {}", algorithm.name, sort, name,
                         fmt::join(names, ", "));
}

StatusOr<std::vector<OwnedTerm>> ArgumentsOf(const Algorithm& algorithm,
                                             const AlgorithmRequest& request) {
  std::vector<OwnedTerm> arguments(algorithm.parameters.size());
  for (const auto& [name, text] : request.parameters) {
    HG_ASSIGN_OR_RETURN(const Parameter* const parameter,
                        FindDeclared(algorithm, algorithm.parameters, "parameter", name));
    OwnedTerm& argument = arguments[parameter - algorithm.parameters.data()];
    if (int64_t integer = 0; absl::SimpleAtoi(text, &integer)) {
      argument = OwnedTerm(Term::Integer(integer));
    } else if (double number = 0; absl::SimpleAtod(text, &number)) {
      argument = OwnedTerm(Term::Double(number));
    } else {
      argument = OwnedTerm(Kind::kString, text);
    }
  }
  return arguments;
}

StatusOr<Values> SeedsOf(const Algorithm& algorithm, const AlgorithmRequest& request) {
  Values seeds{{kMarked, kMarker}, std::vector<Column>(2), request.seeds.size()};
  for (const auto& [name, vertex] : request.seeds) {
    HG_ASSIGN_OR_RETURN(const analytics::SeedSet* const set,
                        FindDeclared(algorithm, algorithm.seeds, "seed set", name));
    const std::optional<NodeId> uid = ParseUid(vertex);
    const std::string_view iri = WithoutBrackets(vertex);
    if (!uid) HG_RETURN_IF_ERROR(WithContext(CheckIri(iri), name));
    seeds.columns[0].AppendCopy((uid ? OwnedTerm(Term::Node(*uid)) : OwnedTerm::Name(iri)).get());
    seeds.columns[1].AppendCopy(OwnedTerm::Name(set->marker).get());
  }
  for (const analytics::SeedSet& set : algorithm.seeds) {
    if (set.required && !request.seeds.contains(set.name)) {
      return InvalidArgument("{} needs a {} vertex", algorithm.name, set.name);
    }
  }
  return seeds;
}

StatusOr<sparql::Select> PlanRun(const Algorithm& algorithm, const AlgorithmRequest& request) {
  if (request.edges.empty()) return InvalidArgument("the graph needs a predicate for its edges");
  const bool weighted = !request.weight_facet.empty();
  if (weighted && algorithm.shape != analytics::Shape::kWeighted) {
    return InvalidArgument("{} takes no weights", algorithm.name);
  }
  Invoke call{.algorithm = algorithm.name};
  HG_ASSIGN_OR_RETURN(call.arguments, ArgumentsOf(algorithm, request));
  const auto add_edges = [&](const Operand& link) {
    call.statements.push_back({Var{kFrom}, link, Var{kTo}});
    if (request.undirected && algorithm.shape != analytics::Shape::kUndirected) {
      call.statements.push_back({Var{kTo}, link, Var{kFrom}});
    }
  };
  add_edges(weighted ? Operand(Var{kWeight}) : OwnedTerm::Name(analytics::kGraphIriPrefix));

  Union sources;
  for (const std::string& predicate : request.edges) {
    Relation& edges = sources.branches.emplace_back(Relation{{EdgesOf(predicate)}});
    if (!weighted) continue;
    const Relation with_weights = WeightsOf(predicate, request.weight_facet);
    edges.clauses.emplace_back(Minus{with_weights});
    edges.clauses.emplace_back(Bind{kWeight, Expression::Constant(OwnedTerm(Term::Integer(1)))});
    sources.branches.push_back(with_weights);
  }
  for (const std::string& predicate : request.vertices) {
    const Expression marker = Expression::Constant(OwnedTerm::Name(analytics::kVertexMarker));
    sources.branches.push_back({{EdgesOf(predicate, kMarked, kFacets), Bind{kMarker, marker}}});
  }
  HG_ASSIGN_OR_RETURN(Values seeds, SeedsOf(algorithm, request));
  if (seeds.rows > 0) sources.branches.push_back({{std::move(seeds)}});
  call.statements.push_back({Var{kMarked}, OwnedTerm::Name(rdf::kType), Var{kMarker}});

  sparql::Select select{QueryOf({{std::move(sources)}})};
  for (const analytics::Result& result : algorithm.results) {
    call.results.push_back(kFirstResult + select.names.size());
    select.names.push_back(select.query.variable_names.emplace_back(result.name));
  }
  select.query.outputs = call.results;
  select.query.relation.clauses.emplace_back(std::move(call));
  return select;
}

// A mistyped name would otherwise give a plausible answer about another graph.
Status CheckNames(Reader& reader, const AlgorithmRequest& request) {
  for (const auto* predicates : {&request.edges, &request.vertices}) {
    for (const std::string& predicate : *predicates) {
      HG_ASSIGN_OR_RETURN(const bool found, reader.HasRows(AnyRowOf({{EdgesOf(predicate)}})));
      if (!found) return NotFound("the default graph has no statement with {}", predicate);
    }
  }
  if (request.weight_facet.empty()) return OkStatus();
  for (const std::string& predicate : request.edges) {
    HG_ASSIGN_OR_RETURN(const bool found,
                        reader.HasRows(AnyRowOf(WeightsOf(predicate, request.weight_facet))));
    if (found) return OkStatus();
  }
  return NotFound("no edge has the facet '{}'", request.weight_facet);
}

// `source` is a Reader or a Transaction.
template <class Source>
Status CheckWritable(Source& source, const AlgorithmRequest& request) {
  if (request.replace) return OkStatus();
  return source.Run(AnyRowOf({{EdgesOf(request.write)}}), [&](auto /*columns*/, size_t /*count*/) {
    return AlreadyExists("{} already has statements; ask to replace them", request.write);
  });
}

// The job reads a snapshot, and the write that follows it conflicts with no change to the edges.
Status WriteBack(Reader& reader, Cluster& cluster, WriteTurns& turns, const Query& query,
                 const AlgorithmRequest& request) {
  RequestContext& context = reader.context();
  const OwnedTerm name = OwnedTerm::Name(IriOfTypedPredicate(request.write));
  HG_RETURN_IF_ERROR(WithContext(CheckIri(name.get().text().value()), "the predicate to write"));
  HG_RETURN_IF_ERROR(CheckWritable(reader, request));
  std::mutex mutex;
  Quads quads;
  Reservation memory(context.budget());
  HG_RETURN_IF_ERROR(
      reader.Run(query, [&](std::span<const Column* const> columns, size_t /*count*/) {
        if (columns[0]->kinds() != KindBit(Kind::kNode)) {
          return InvalidArgument(
              "a vertex is a literal or an unknown seed, so it cannot be written to");
        }
        const std::lock_guard lock(mutex);
        quads.subjects.AppendCopies(*columns[0]);
        quads.objects.AppendCopies(*columns[1]);
        return memory.Resize(2 * quads.bytes());
      }));
  HG_ASSIGN_OR_RETURN(const Column predicate, cluster.Bind(context, Column::Repeat(name, 1)));
  quads.predicates = Column::Repeat(OwnedTerm(predicate[0]), quads.size());
  quads.graphs = Column::Repeat({}, quads.size());
  return RunTransaction(context, cluster, turns, {},
                        [&](Transaction& transaction) {
                          HG_RETURN_IF_ERROR(CheckWritable(transaction, request));
                          WriteSet clearing;
                          if (request.replace)
                            clearing.tablets[predicate[0].payload].clear_default_graph = true;
                          HG_RETURN_IF_ERROR(transaction.Apply(std::move(clearing)));
                          return transaction.Insert(quads);
                        })
      .status();
}

analytics::JobOptions OptionsOf(const AlgorithmRequest& request) {
  analytics::JobOptions options;
  if (request.checkpoint_seconds)
    options.save_every = analytics::Duration(*request.checkpoint_seconds);
  if (!request.observe) return options;
  options.observe = [&request](const analytics::JobStatus& status) {
    const analytics::WorkerProgress& work = status.progress;
    return request.observe({status.vertices, status.statements, status.workers, work.supersteps,
                            work.bytes_sent, work.compute_time.count(), status.recoveries,
                            work.resumed_after});
  };
  return options;
}

}  // namespace

Status RunOnPredicates(RequestContext& context, Cluster& cluster, WriteTurns& turns,
                       const analytics::Library& library, const AlgorithmRequest& request,
                       ResultSink& sink) {
  HG_ASSIGN_OR_RETURN(const Algorithm* const algorithm, library.Find(request.algorithm));
  const std::vector<analytics::Result>& results = algorithm->results;
  if (!request.write.empty() &&
      (results.size() < 2 || results[0].type != analytics::ResultType::kVertex)) {
    return InvalidArgument("{} has no value for each vertex to write", algorithm->name);
  }
  HG_ASSIGN_OR_RETURN(const sparql::Select select, PlanRun(*algorithm, request));
  HG_RETURN_IF_ERROR(analytics::CheckCalls(library, select.query));
  analytics::Jobs jobs(library, cluster.worker_nodes(), OptionsOf(request));
  HG_ASSIGN_OR_RETURN(const auto snapshot, cluster.TakeSnapshot(context));
  Reader reader(context, *snapshot, {.procedures = &jobs});
  HG_RETURN_IF_ERROR(CheckNames(reader, request));
  if (request.write.empty()) return Answer(reader, select, sink);
  return WriteBack(reader, cluster, turns, select.query, request);
}

}  // namespace hopgraph
