#include "dql_read/variables.h"

#include <algorithm>
#include <ranges>

#include "dql_read/arithmetic.h"
#include "term/facets.h"

namespace hopgraph::dql {
namespace {

constexpr KindSet kNumberKinds = KindBit(Kind::kInteger) | KindBit(Kind::kLong) |
                                 KindBit(Kind::kInt) | KindBit(Kind::kDecimal) |
                                 KindBit(Kind::kDouble) | KindBit(Kind::kUnbound);

Binding Total(Term value) { return {{.total = OwnedTerm(value)}, nullptr, {}, true}; }

Column IntegersOf(std::span<const uint32_t> rows) {
  Buffer<uint64_t> payloads(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) payloads[i] = Term::Integer(rows[i]).payload;
  return {Kind::kInteger, std::move(payloads)};
}

// Of several values for one node, the last counts.
Binding BindPairs(const Column& nodes, const Column& values, const Level* level) {
  const Frontier distinct = FrontierOf(nodes);
  return BindValues(distinct.nodes,
                    Scatter(distinct.nodes.size(), IntegersOf(distinct.rows), values), level);
}

StatusOr<Binding> BindField(const Field& field, std::span<const LevelOutput> outputs) {
  Column nodes;
  Column values;
  bool uids = false;
  for (const auto& [level, output] : outputs) {
    if (output->type == Output::Type::kUid) nodes.AppendCopies(NodeColumn(level->nodes));
    if (output->type == Output::Type::kEdges || output->type == Output::Type::kGroups) {
      nodes.AppendCopies(output->lists.values);
    }
    uids = uids || output->type != Output::Type::kValues;
  }
  if (uids) return Binding{{Column(Kind::kNode, FrontierOf(nodes).nodes)}};
  for (const auto& [level, output] : outputs) {
    for (size_t list = 0; list < output->lists.size(); ++list) {
      if (output->lists.length(list) > 1) {
        return ErrorAt(field.place,
                       fmt::format("the variable {} cannot hold a list of values", field.variable));
      }
    }
    if (outputs.size() == 1) return BindValues(level->nodes, FirstEntries(output->lists), level);
    nodes.AppendCopies(NodeColumn(level->nodes));
    values.AppendCopies(FirstEntries(output->lists));
  }
  return BindPairs(nodes, values, nullptr);
}

// The facet of an edge belongs to its target, which gets the sum if several edges reach it.
StatusOr<Binding> BindFacet(Session& session, const FacetRequest& facet,
                            std::span<const LevelOutput> outputs) {
  Column nodes;
  Column values;
  const Level* owner = nullptr;
  for (const auto& [level, output] : outputs) {
    const Lists& lists = output->lists;
    owner = output->child;
    for (size_t list = 0; list < lists.size(); ++list) {
      for (uint32_t entry = lists.begin(list); entry < lists.end(list); ++entry) {
        const Term value = FindFacet(lists.facets_of(entry), facet.key, values.arena());
        if (!value.bound() || lists.values.kind(entry) != Kind::kNode) continue;
        nodes.Append(lists.values[entry]);
        values.Append(value);
      }
    }
  }
  const Frontier distinct = FrontierOf(nodes);
  if (distinct.nodes.size() == nodes.size()) return BindPairs(nodes, values, owner);
  if ((values.kinds() & ~kNumberKinds) != 0) {
    return InvalidArgument("several edges reach one node, and their facets {} are not numbers",
                           facet.key);
  }
  HG_ASSIGN_OR_RETURN(Column sums, AggregateGroups(session, "sum", distinct.nodes.size(),
                                                   IntegersOf(distinct.rows), std::move(values)));
  return BindValues(distinct.nodes, std::move(sums), owner);
}

// For each edge that leads to a node: the row of its source, and that of its target.
std::pair<Selection, Selection> EndsOf(const Output& edges) {
  std::pair<Selection, Selection> ends;
  for (uint32_t list = 0; list < edges.lists.size(); ++list) {
    for (uint32_t entry = edges.lists.begin(list); entry < edges.lists.end(list); ++entry) {
      if (edges.rows[entry] == kNoRow) continue;
      ends.first.push_back(list);
      ends.second.push_back(edges.rows[entry]);
    }
  }
  return ends;
}

// Below the level that defines a variable, a node has the sum of the values of its parents.
StatusOr<Binding> Propagate(Session& session, const std::string& name, const Level& level) {
  const Binding& variable = session.variable(name);
  std::vector<const Level*> steps;
  const Level* above = &level;
  for (; above != nullptr && above != variable.level; above = above->parent) steps.push_back(above);
  if (above == nullptr || steps.empty() || variable.values.empty()) return variable;
  Column values = variable.ValuesAt(above->nodes);

  for (const Level* step : std::views::reverse(steps)) {
    const auto [sources, targets] = EndsOf(step->parent->outputs[step->via]);
    HG_ASSIGN_OR_RETURN(values, AggregateGroups(session, "sum", step->nodes.size(),
                                                IntegersOf(targets), values.Gather(sources)));
  }
  return BindValues(level.nodes, std::move(values), &level);
}

bool DefinesBelow(const Field& edges, const std::string& variable) {
  return std::ranges::count(edges.children, variable, &Field::variable) > 0 ||
         std::ranges::count(edges.facets, variable, &FacetRequest::variable) > 0;
}

// For each node, the aggregate over its edges to the level that defines the variable.
StatusOr<Column> AggregateChildren(Session& session, const Field& field, const Level& level) {
  const auto edges = std::ranges::find_if(level.outputs, [&](const Output& output) {
    return DefinesBelow(*output.field, field.source_variable);
  });
  if (edges == level.outputs.end()) {
    return InvalidArgument("{} must stand one level above the definition of {}", field.aggregate,
                           field.source_variable);
  }
  if (edges->child == nullptr) return Column::Repeat({}, level.nodes.size());
  const auto [sources, targets] = EndsOf(*edges);
  const Column values = session.variable(field.source_variable).ValuesAt(edges->child->nodes);
  return AggregateGroups(session, field.aggregate, level.nodes.size(), IntegersOf(sources),
                         values.Gather(targets));
}

StatusOr<Binding> Compute(Session& session, const Field& field, const Level& level) {
  if (field.type == Field::Type::kValue) return session.variable(field.source_variable);
  if (field.type == Field::Type::kAggregate) {
    HG_ASSIGN_OR_RETURN(Column values, AggregateChildren(session, field, level));
    return BindValues(level.nodes, std::move(values), &level);
  }
  const auto find = [&](const std::string& name) { return Propagate(session, name, level); };
  HG_ASSIGN_OR_RETURN(Binding result, EvaluateMath(session, *field.math, find));
  result.level = &level;
  if (!result.is_total) return result;
  return BindValues(level.nodes, Column::Repeat(result.total, level.nodes.size()), &level);
}

// Computes the field at `level`, and shows the result at each of `shown`.
Status ComputeField(Session& session, const Field& field, const Level& level,
                    std::span<Level* const> shown) {
  StatusOr<Binding> result = Compute(session, field, level);
  if (!result.ok()) return At(field.place, result.status());
  for (Level* each : shown) {
    Output& output = *std::ranges::find(each->outputs, &field, &Output::field);
    output.lists = ListPerRow(result->ValuesAt(each->nodes));
    HG_RETURN_IF_ERROR(session.Charge(output.lists.values.bytes()));
  }
  return field.variable.empty() ? OkStatus() : session.Define(field.variable, *std::move(result));
}

}  // namespace

bool IsComputed(const Field& field) {
  return field.type == Field::Type::kValue || field.type == Field::Type::kMath ||
         field.type == Field::Type::kAggregate;
}

Status DefineVariables(Session& session, const Field& field, std::span<const LevelOutput> outputs) {
  if (IsComputed(field)) return OkStatus();
  if (!field.variable.empty()) {
    HG_ASSIGN_OR_RETURN(Binding binding, BindField(field, outputs));
    HG_RETURN_IF_ERROR(session.Define(field.variable, std::move(binding)));
  }
  for (const FacetRequest& facet : field.facets) {
    if (facet.variable.empty()) continue;
    HG_ASSIGN_OR_RETURN(Binding binding, BindFacet(session, facet, outputs));
    HG_RETURN_IF_ERROR(session.Define(facet.variable, std::move(binding)));
  }
  for (const Field& count : field.children) {
    if (count.type != Field::Type::kCountUid || count.variable.empty() || field.group_by) continue;
    const size_t size =
        outputs.empty() ? 0 : FrontierOf(outputs[0].output->lists.values).nodes.size();
    HG_RETURN_IF_ERROR(
        session.Define(count.variable, Total(Term::Integer(static_cast<int64_t>(size)))));
  }
  return OkStatus();
}

Status ComputeFields(Session& session, Level& level) {
  Level* const shown = &level;
  for (const Output& output : level.outputs) {
    if (output.child != nullptr) {
      HG_RETURN_IF_ERROR(ComputeFields(session, *output.child));
    } else if (IsComputed(*output.field)) {
      HG_RETURN_IF_ERROR(ComputeField(session, *output.field, level, {&shown, 1}));
    }
  }
  return OkStatus();
}

Status ComputeRecursiveFields(Session& session, const Field& block,
                              std::span<Level* const> levels) {
  if (std::ranges::none_of(block.children, IsComputed)) return OkStatus();
  Column nodes;
  for (const Level* level : levels) nodes.AppendCopies(NodeColumn(level->nodes));
  const Level all{.nodes = FrontierOf(nodes).nodes};
  for (const Field& field : block.children) {
    if (!IsComputed(field)) continue;
    HG_RETURN_IF_ERROR(ComputeField(session, field, all, levels));
    if (field.variable.empty()) continue;
    Binding binding = session.variable(field.variable);
    binding.level = nullptr;
    HG_RETURN_IF_ERROR(session.Define(field.variable, std::move(binding)));
  }
  return OkStatus();
}

StatusOr<OwnedTerm> ComputeTotal(Session& session, const Field& field) {
  const auto find_total = [&](const std::string& name) -> StatusOr<Binding> {
    const Binding& variable = session.variable(name);
    if (variable.is_total || variable.nodes.empty()) return Total(variable.total.get());
    return InvalidArgument(
        "{} has a value for each node, so a block without func must aggregate it", name);
  };
  Binding total;
  if (field.type == Field::Type::kAggregate) {
    const Binding& variable = session.variable(field.source_variable);
    Column values = variable.is_total ? Column::Repeat(variable.total, 1) : variable.values;
    Column groups = Column::Repeat(OwnedTerm(Term::Integer(0)), values.size());
    HG_ASSIGN_OR_RETURN(const Column result, AggregateGroups(session, field.aggregate, 1,
                                                             std::move(groups), std::move(values)));
    total = Total(result[0]);
  } else if (field.type == Field::Type::kMath) {
    HG_ASSIGN_OR_RETURN(total, EvaluateMath(session, *field.math, find_total));

  } else {
    return InvalidArgument("a block without func takes only aggregates and math()");
  }
  if (!field.variable.empty()) HG_RETURN_IF_ERROR(session.Define(field.variable, total));
  return total.total;
}

}  // namespace hopgraph::dql
