#include "dql_read/session.h"

#include <algorithm>
#include <mutex>

#include "dql_read/lists.h"

namespace hopgraph::dql {
namespace {

// What lists, frontiers and the encoder keep for each row, beside its columns.
constexpr size_t kBytesPerRow = 32;

Column WithoutLanguages(const Column& values) {
  Column plain;
  plain.RetainOwnersOf(values);
  for (size_t row = 0; row < values.size(); ++row) {
    const Term value = values[row];
    const bool tagged = value.kind == Kind::kLangString;
    plain.Append(tagged ? plain.arena().Make(Kind::kString, value.text().value()) : value);
  }
  return plain;
}

}  // namespace

Column Binding::ValuesAt(std::span<const NodeId> wanted) const {
  const std::span<const NodeId> own = nodes.payloads();
  if (!values.empty() && std::ranges::equal(own, wanted)) return values;
  Column found;
  found.Reserve(wanted.size());
  found.RetainOwnersOf(values);
  found.Retain(total.owner());
  const bool search = wanted.size() < own.size() / 16;
  auto next = own.begin();
  for (const NodeId node : wanted) {
    if (search) next = std::lower_bound(next, own.end(), node);
    while (next != own.end() && *next < node) ++next;
    if (next != own.end() && *next == node && !values.empty()) {
      found.Append(values[next - own.begin()]);
    } else {
      found.Append(node == kTotalNode ? total.get() : Term{});
    }
  }
  return found;
}

Binding BindValues(std::span<const NodeId> nodes, Column values, const Level* level) {
  const KindSet kinds = values.kinds();
  Binding binding{{NodeColumn(nodes), std::move(values)}, level};
  if ((kinds & KindBit(Kind::kUnbound)) != 0) {
    Selection rows;
    for (uint32_t row = 0; row < nodes.size(); ++row) {
      if (binding.values[row].bound()) rows.push_back(row);
    }
    binding.nodes = binding.nodes.Gather(rows);
    binding.values = binding.values.Gather(rows);
  }
  if ((kinds & KindBit(Kind::kLangString)) != 0) binding.values = WithoutLanguages(binding.values);
  return binding;
}

StatusOr<std::vector<Column>> Session::Run(PlanBuilder plan, std::vector<Var> outputs) {
  std::vector<Column> table(outputs.size());
  std::mutex mutex;
  size_t charged = 0;
  const auto collect = [&](std::span<const Column* const> columns, size_t count) {
    const std::lock_guard lock(mutex);
    const size_t rows = table[0].size() + count;
    if (rows >= kNoRow) return ResourceExhausted("a level of the query has over 2^32 entries");
    size_t bytes = rows * kBytesPerRow;
    for (size_t i = 0; i < table.size(); ++i) {
      table[i].AppendCopies(*columns[i]);
      bytes += table[i].bytes();
    }
    return Charge(bytes - std::exchange(charged, bytes));
  };
  HG_RETURN_IF_ERROR(engine_.Run(std::move(plan).Finish(std::move(outputs)), collect));
  return table;
}

StatusOr<const Predicate*> Session::FindPredicate(std::string_view name) {
  if (const auto known = predicates_.find(name); known != predicates_.end()) return &known->second;
  Predicate predicate{.schema = engine_.schema().Find(name)};
  if (predicate.schema != nullptr) {
    predicate.term = OwnedTerm(Term::Node(predicate.schema->id));
    found_divided_ |= engine_.IsDivided(predicate.schema->id);
  } else {
    predicate.term = OwnedTerm::Name(IriOfPredicate(name));
    PlanBuilder plan;
    const Var subject = plan.NewVariable();
    plan.Add(TriplePattern{subject, predicate.term, plan.NewVariable()});
    plan.Add(Slice{.limit = 1});
    Query any = std::move(plan).Finish({subject});
    any.own_check = true;
    HG_RETURN_IF_ERROR(engine_.Run(any, [&](std::span<const Column* const>, size_t count) {
      predicate.open |= count > 0;
      return OkStatus();
    }));
  }
  if (predicate.open) {
    HG_ASSIGN_OR_RETURN(const Column id,
                        engine_.names().ToIds(engine_.context(), Column::Repeat(predicate.term, 1),
                                              engine_.id_limit()));
    found_divided_ |= engine_.IsDivided(id[0].payload);
  }
  return &predicates_.emplace(name, std::move(predicate)).first->second;
}

StatusOr<const Predicate*> Session::Resolve(const Attribute& attribute) {
  HG_ASSIGN_OR_RETURN(const Predicate* predicate, FindPredicate(attribute.name));
  const PredicateSchema* schema = predicate->schema;
  if (schema == nullptr) return predicate;
  if (attribute.reverse && !schema->reverse) {
    return InvalidArgument("Predicate {} doesn't have reverse edge: its schema needs @reverse",
                           attribute.name);
  }
  if (!attribute.languages.empty() && !schema->language) {
    return InvalidArgument("predicate {} takes no language tag: its schema needs @lang",
                           attribute.name);
  }
  return predicate;
}

const Binding& Session::variable(std::string_view name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? undefined_ : found->second;
}

Status Session::Define(const std::string& name, Binding binding) {
  HG_RETURN_IF_ERROR(Charge(binding.nodes.bytes() + binding.values.bytes()));
  variables_.insert_or_assign(name, std::move(binding));
  return OkStatus();
}

Answer Session::Finish(std::string body) && {
  Answer answer{.body = std::move(body), .touched = std::move(touched_)};
  for (auto& [name, binding] : variables_) {
    answer.variables.emplace(name, std::move(static_cast<Variable&>(binding)));
  }
  return answer;
}

Status At(Place place, const Status& status) {
  const bool is_refusal = absl::IsInvalidArgument(status) || absl::IsPermissionDenied(status);
  if (!is_refusal || Message(status).starts_with("line ")) return status;
  return {status.code(), ErrorAt(place, Message(status)).message()};
}

}  // namespace hopgraph::dql
