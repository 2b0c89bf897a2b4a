#include "dql_write/expansion.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

#include "catalog/conversion.h"
#include "dql/parser.h"
#include "dql_write/stored_edges.h"
#include "plan/batch.h"

namespace hopgraph::dql {
namespace {

bool IsCall(Term term, std::string_view function) {
  return term.kind == Kind::kTyped && term.text().annotation() == function;
}

bool HasVariables(const Edges& edges) {
  for (const Column* column : {&edges.subjects, &edges.objects}) {
    if ((column->kinds() & KindBit(Kind::kTyped)) == 0) continue;
    for (size_t row = 0; row < column->size(); ++row) {
      if (IsCall((*column)[row], kUidOf) || IsCall((*column)[row], kValueOf)) return true;
    }
  }
  return false;
}

bool HasWildcardPredicate(const Edges& edges) {
  return (edges.predicates.kinds() & KindBit(Kind::kUnbound)) != 0;
}

// Gathers edges that derive from the rows of others, and shares their text.
class DerivedEdges {
 public:
  DerivedEdges(const Edges& from, RequestContext& context, Reservation& memory)
      : from_(from), context_(context), memory_(memory) {}

  Status Add(size_t row, Term subject, Term predicate, Term object) {
    constexpr size_t kBytesPerEdge = 128;  // With room for the columns to grow.
    if (edges_.size() % kBatchRows == 0 && edges_.size() > 0) {
      HG_RETURN_IF_ERROR(context_.Check());
      HG_RETURN_IF_ERROR(
          WithContext(memory_.Grow(kBatchRows * kBytesPerEdge), "expanding the mutation"));
    }
    edges_.subjects.Append(subject);
    edges_.predicates.Append(predicate);
    edges_.objects.Append(object);
    const bool computed = IsCall(from_.objects[row], kValueOf);
    edges_.types.push_back(computed ? TypeOf(object) : from_.types[row]);
    edges_.languages.Append(from_.languages[row]);
    edges_.facets.Append(from_.facets[row]);
    edges_.lines.push_back(from_.lines[row]);
    return OkStatus();
  }

  // For text that the source does not hold.
  Term Make(Kind kind, std::string_view text, std::string_view annotation = {}) {
    return text_->Make(kind, text, annotation);
  }
  Term Copy(Term term) { return text_->Copy(term); }

  Edges Finish() && {
    for (Column Edges::*column : {&Edges::subjects, &Edges::predicates, &Edges::objects,
                                  &Edges::languages, &Edges::facets}) {
      (edges_.*column).RetainOwnersOf(from_.*column);
      (edges_.*column).Retain(text_);
    }
    edges_.list_predicates = from_.list_predicates;
    edges_.single_predicates = from_.single_predicates;
    return std::move(edges_);
  }

 private:
  const Edges& from_;
  RequestContext& context_;
  Reservation& memory_;
  const std::shared_ptr<TextArena> text_ = std::make_shared<TextArena>();
  Edges edges_;
};

const Variable& VariableOf(Term call, const Variables& variables) {
  static const Variable unset;
  const auto found = variables.find(call.text().value());
  return found != variables.end() ? found->second : unset;
}

// Calls `visit` for each term that `term` stands for.
Status ForEachNode(Term term, Action action, const Variables& variables, DerivedEdges& out,
                   absl::FunctionRef<Status(Term)> visit) {
  if (!IsCall(term, kUidOf)) return visit(term);
  const Column& nodes = VariableOf(term, variables).nodes;
  if (nodes.empty() && action == Action::kSet) {
    return visit(out.Make(Kind::kName, fmt::format("_:uid({})", term.text().value())));
  }
  for (size_t i = 0; i < nodes.size(); ++i) HG_RETURN_IF_ERROR(visit(nodes[i]));
  return OkStatus();
}

// Unbound if there is none. `language` is that of the statement, or unbound.
Term ValueFor(Term subject, const Variable& variable, Term language, DerivedEdges& out) {
  Term value = variable.total.get();
  if (!value.bound() && subject.kind == Kind::kNode && !variable.values.empty()) {
    const std::span<const uint64_t> nodes = variable.nodes.payloads();
    const auto found = std::ranges::lower_bound(nodes, subject.payload);
    if (found != nodes.end() && *found == subject.payload) {
      value = variable.values[found - nodes.begin()];
    }
  }
  if (value.kind == Kind::kString && language.bound()) {
    return out.Make(Kind::kLangString, value.text().value(), language.text().value());
  }
  return out.Copy(value);
}

// The subjects, with an id for each IRI that has one.
StatusOr<Column> SubjectIds(Engine& engine, const Edges& edges) {
  Column ids;
  Column iris;
  for (size_t row = 0; row < edges.size(); ++row) {
    const Term subject = edges.subjects[row];
    if (subject.kind == Kind::kName && !subject.is_blank_name()) iris.Append(subject);
  }
  if (iris.empty()) return edges.subjects;
  HG_ASSIGN_OR_RETURN(const Column found,
                      engine.names().ToIds(engine.context(), iris, engine.id_limit()));
  for (size_t row = 0, next = 0; row < edges.size(); ++row) {
    const Term subject = edges.subjects[row];
    const bool is_iri = subject.kind == Kind::kName && !subject.is_blank_name();
    const Term id = is_iri ? found[next++] : subject;
    ids.Append(id.kind == Kind::kNode ? id : subject);
  }
  return ids;
}

StatusOr<Edges> FillVariables(Engine& engine, const Edges& edges, Action action,
                              const Variables& variables, Reservation& memory) {
  HG_ASSIGN_OR_RETURN(const Column subjects, SubjectIds(engine, edges));
  DerivedEdges out(edges, engine.context(), memory);
  for (size_t row = 0; row < edges.size(); ++row) {
    const Term predicate = edges.predicates[row];
    const Term object = edges.objects[row];
    HG_RETURN_IF_ERROR(ForEachNode(subjects[row], action, variables, out, [&](Term subject) {
      const auto add = [&](Term value) { return out.Add(row, subject, predicate, value); };
      if (!IsCall(object, kValueOf)) return ForEachNode(object, action, variables, out, add);
      const Term value =
          ValueFor(subject, VariableOf(object, variables), edges.languages[row], out);
      return value.bound() ? add(value) : OkStatus();
    }));
  }
  return std::move(out).Finish();
}

using TypesByNode = absl::flat_hash_map<NodeId, std::vector<const TypeSchema*>>;

StatusOr<TypesByNode> ReadTypes(Engine& engine, Column nodes) {
  const SchemaView& schema = engine.schema();
  const PredicateSchema* predicate = schema.Find(kTypePredicate);
  TypesByNode types;
  if (predicate == nullptr) return types;
  HG_RETURN_IF_ERROR(VisitEdges(engine, {.predicate = predicate->id, .subjects = std::move(nodes)},
                                [&](Term node, Term name) {
                                  if (name.kind != Kind::kString) return OkStatus();
                                  const TypeSchema* type = schema.FindType(name.text().value());
                                  if (type != nullptr) types[node.payload].push_back(type);
                                  return OkStatus();
                                }));
  return types;
}

StatusOr<Edges> FillPredicates(Engine& engine, const Edges& erase, Reservation& memory) {
  Column nodes;
  for (size_t row = 0; row < erase.size(); ++row) {
    const Term subject = erase.subjects[row];
    if (!erase.predicates[row].bound() && !subject.is_blank_name()) nodes.AppendCopy(subject);
  }
  HG_ASSIGN_OR_RETURN(TypesByNode types, ReadTypes(engine, std::move(nodes)));

  DerivedEdges out(erase, engine.context(), memory);
  absl::flat_hash_map<std::string_view, Term> names;
  const auto clear = [&](size_t row, std::string_view predicate) {
    Term& name = names[predicate];
    if (!name.bound()) name = out.Make(Kind::kString, predicate);
    return out.Add(row, erase.subjects[row], name, {});
  };
  for (size_t row = 0; row < erase.size(); ++row) {
    const Term subject = erase.subjects[row];
    if (erase.predicates[row].bound()) {
      HG_RETURN_IF_ERROR(out.Add(row, subject, erase.predicates[row], erase.objects[row]));
      continue;
    }
    if (subject.kind != Kind::kNode) continue;
    HG_RETURN_IF_ERROR(clear(row, kTypePredicate));
    for (const TypeSchema* type : types[subject.payload]) {
      for (const std::string& field : type->fields) {
        if (!field.starts_with('~')) HG_RETURN_IF_ERROR(clear(row, field));
      }
    }
  }
  return std::move(out).Finish();
}

}  // namespace

bool NeedsExpansion(const Mutation& mutation) {
  const Edges& erase = mutation.erase;
  if (mutation.condition || HasVariables(mutation.set) || HasVariables(erase)) return true;
  return HasWildcardPredicate(erase);
}

StatusOr<Mutation> Expand(Engine& engine, const Mutation& mutation, const Variables& variables,
                          Reservation& memory) {
  Mutation expanded;
  if (mutation.condition) {
    HG_ASSIGN_OR_RETURN(const bool holds, Holds(*mutation.condition, variables));
    if (!holds) return expanded;
  }
  HG_ASSIGN_OR_RETURN(expanded.set,
                      FillVariables(engine, mutation.set, Action::kSet, variables, memory));
  HG_ASSIGN_OR_RETURN(expanded.erase,
                      FillVariables(engine, mutation.erase, Action::kErase, variables, memory));
  if (HasWildcardPredicate(expanded.erase)) {
    HG_ASSIGN_OR_RETURN(expanded.erase, FillPredicates(engine, expanded.erase, memory));
  }
  return expanded;
}

}  // namespace hopgraph::dql
