// The rules that need a whole request, with its fragments expanded.
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "base/text.h"
#include "dql/parser.h"
#include "dql/scanner.h"

namespace hopgraph::dql {
namespace {

using Type = Field::Type;

std::string Spelling(const Attribute& attribute) {
  std::string text = (attribute.reverse ? "~" : "") + attribute.name;
  char separator = '@';
  for (const std::string& language : attribute.languages) {
    text.append(1, std::exchange(separator, ':')).append(language);
  }
  return text;
}

// What no two siblings may share. Empty for a field that may be repeated.
std::string SiblingKey(const Field& field) {
  if (!field.alias.empty()) return field.alias;
  switch (field.type) {
    case Type::kAttribute:
      return Spelling(field.attribute) + (field.group_by ? " @groupby" : "");
    case Type::kCount:
      return fmt::format("count({})", Spelling(field.attribute));
    case Type::kValue:
      return fmt::format("val({})", field.source_variable);
    case Type::kMath:
      return fmt::format("val({})", field.variable);
    case Type::kAggregate:
      if (!field.variable.empty()) return {};
      return field.source_variable.empty()
                 ? fmt::format("{}({})", field.aggregate, Spelling(field.attribute))
                 : fmt::format("{}(val({}))", field.aggregate, field.source_variable);
    case Type::kCheckPassword:
      return fmt::format("checkpwd({})", field.attribute.name);
    case Type::kExpand:
      return "expand()";
    case Type::kUid:
      return "uid";
    case Type::kCountUid:
      return "count(uid)";
    default:
      return {};
  }
}

bool TestsOnlyTypes(const Condition& condition) {
  return condition.type == Condition::Type::kFunction
             ? condition.function.name == "type"
             : std::ranges::all_of(condition.parts, TestsOnlyTypes);
}

// What is wrong with a field in itself, or null.
const char* FaultOf(const Field& field) {
  const auto sorts = [](const FacetRequest& facet) { return facet.descending.has_value(); };
  const bool leads_on = field.type == Type::kAttribute || field.type == Type::kExpand;
  if (!leads_on && !field.children.empty()) return "only a predicate or expand() has a block";
  if (!field.order.empty() && std::ranges::any_of(field.facets, sorts)) {
    return "edges are sorted by predicates or by facets, not by both";
  }
  if (field.type == Type::kMath && field.alias.empty() && field.variable.empty()) {
    return "math() needs an alias or a variable";
  }
  if (field.type == Type::kCheckPassword && field.attribute.name == "uid") {
    return "uid is not a predicate, so checkpwd cannot test it";
  }
  if (field.type == Type::kExpand) {
    if (!field.alias.empty() || !field.variable.empty()) {
      return "expand() cannot have an alias or a variable";
    }
    if (field.filter && !TestsOnlyTypes(*field.filter))
      return "expand() is filtered only by type()";
  }
  return nullptr;
}

// What is wrong with a field in its place, or null.
const char* FaultUnder(const Field& parent, const Field& field) {
  if (parent.group_by) {
    const bool aggregates = field.type == Type::kCountUid || field.type == Type::kAggregate;
    return aggregates ? nullptr : "@groupby takes only count(uid), min, max, sum and avg";
  }
  if (field.type == Type::kAggregate && field.source_variable.empty()) {
    return "outside @groupby, an aggregate reads a variable, as in min(val(x))";
  }
  if (parent.recurse && !field.children.empty()) {
    return "@recurse takes one level of predicates, without blocks of their own";
  }
  if (parent.type == Type::kShortest) {
    if (field.type == Type::kExpand) return "shortest cannot use expand()";
    if (field.facets.size() > 1) return "shortest takes one facet of a predicate as its weight";
  }
  if (parent.type == Type::kBlock && !parent.root && field.type != Type::kAggregate &&
      field.type != Type::kMath) {
    return "a block without func takes only aggregates and math()";
  }
  return nullptr;
}

// Things that wait for each other.
class Dependencies {
 public:
  void Add(size_t waiter, size_t awaited) {
    const size_t size = std::max({waiter + 1, awaited + 1, waiters_.size()});
    waiters_.resize(size);
    waits_.resize(size);
    waiters_[awaited].push_back(waiter);
    ++waits_[waiter];
  }

  // Releases all that can be; what then still waits is on a cycle or behind one.
  void Resolve() {
    std::vector<size_t> ready;
    for (size_t i = 0; i < waits_.size(); ++i) {
      if (waits_[i] == 0) ready.push_back(i);
    }
    while (!ready.empty()) {
      const size_t next = ready.back();
      ready.pop_back();
      for (const size_t waiter : waiters_[next]) {
        if (--waits_[waiter] == 0) ready.push_back(waiter);
      }
    }
  }
  bool Stuck(size_t i) const { return i < waits_.size() && waits_[i] > 0; }

 private:
  std::vector<std::vector<size_t>> waiters_;
  std::vector<size_t> waits_;
};

class RequestChecker {
 public:
  Status Check(const Request& request) {
    absl::flat_hash_set<std::string> names;
    for (const Field& block : request.query.blocks) {
      if (block.alias != "var" && block.type != Type::kShortest &&
          !names.insert(block.alias).second) {
        return ErrorAt(block.place, fmt::format("two blocks are named {}", Excerpt(block.alias)));
      }
      block_ = fields_.size();
      HG_RETURN_IF_ERROR(Visit(block));
    }
    HG_RETURN_IF_ERROR(CheckUses());
    for (const Mutation& mutation : request.mutations) HG_RETURN_IF_ERROR(CheckMutation(mutation));
    for (const Definition& definition : definitions_) {
      if (definition.used) continue;
      return ErrorAt(
          fields_[definition.field]->place,
          fmt::format("the variable {} is defined but not used", Excerpt(definition.name)));
    }
    return OkStatus();
  }

 private:
  // Fields are numbered in the order of the text, and a block has the number of its own field.
  struct Definition {
    std::string_view name;
    size_t field;
    size_t block;
    bool used = false;
  };
  struct Use {
    std::string_view name;
    size_t field;
    size_t block;
  };

  Status Visit(const Field& field) {
    const size_t number = fields_.size();
    fields_.push_back(&field);
    HG_RETURN_IF_ERROR(Define(field.variable));
    for (const FacetRequest& facet : field.facets) HG_RETURN_IF_ERROR(Define(facet.variable));
    NoteUses(field);
    absl::flat_hash_set<std::string> keys;
    for (const Field& child : field.children) {
      const char* fault = FaultOf(child);
      if (fault == nullptr) fault = FaultUnder(field, child);
      if (fault != nullptr) return ErrorAt(child.place, fault);
      if (const std::string key = SiblingKey(child); !key.empty() && !keys.insert(key).second) {
        return ErrorAt(child.place, fmt::format("{} stands twice in one block; give one an alias",
                                                Excerpt(key)));
      }
      field_order_.Add(fields_.size(), number);
      HG_RETURN_IF_ERROR(Visit(child));
    }
    return OkStatus();
  }

  Status Define(const std::string& name) {
    if (name.empty()) return OkStatus();
    if (!definition_of_.emplace(name, definitions_.size()).second) {
      return ErrorAt(fields_.back()->place,
                     fmt::format("the variable {} is defined twice", Excerpt(name)));
    }
    definitions_.push_back({name, fields_.size() - 1, block_});
    return OkStatus();
  }

  void NoteUse(std::string_view name) {
    if (!name.empty()) uses_.push_back({name, fields_.size() - 1, block_});
  }
  void NoteUses(const Argument& argument) {
    if (argument.type == Argument::Type::kValue || argument.type == Argument::Type::kVariable) {
      NoteUse(argument.text);
    }
  }
  void NoteUses(const Function& function) {
    NoteUse(function.source.variable);
    for (const Argument& argument : function.arguments) NoteUses(argument);
  }
  void NoteUses(const Condition& condition) {
    NoteUses(condition.function);
    for (const Condition& part : condition.parts) NoteUses(part);
  }
  void NoteUses(const Math& math) {
    if (math.type == Math::Type::kVariable) NoteUse(math.text);
    for (const Math& operand : math.operands) NoteUses(operand);
  }
  void NoteUses(const Field& field) {
    NoteUse(field.source_variable);
    if (field.root) NoteUses(*field.root);
    if (field.math) NoteUses(*field.math);
    if (field.filter) NoteUses(*field.filter);
    if (field.facet_filter) NoteUses(*field.facet_filter);
    for (const Order& order : field.order) NoteUse(order.source.variable);
    if (field.shortest) {
      NoteUses(field.shortest->from);
      NoteUses(field.shortest->to);
    }
  }

  // Null if there is no such variable.
  const Definition* MarkUsed(std::string_view name) {
    const auto found = definition_of_.find(name);
    if (found == definition_of_.end()) return nullptr;
    definitions_[found->second].used = true;
    return &definitions_[found->second];
  }
  static std::string Undefined(std::string_view name) {
    return fmt::format("the variable {} is used but not defined", Excerpt(name));
  }

  // True if math() in a block without nodes reads a variable that has a value for each node.
  bool LacksAggregate(const Use& use, const Definition& definition) const {
    const Field& block = *fields_[use.block];
    const Type source = fields_[definition.field]->type;
    return block.type == Type::kBlock && !block.root && fields_[use.field]->type == Type::kMath &&
           (source == Type::kAttribute || source == Type::kCount);
  }

  Status CheckUses() {
    Dependencies block_order;
    for (const Use& use : uses_) {
      const Place place = fields_[use.field]->place;
      const Definition* definition = MarkUsed(use.name);
      if (definition == nullptr) return ErrorAt(place, Undefined(use.name));
      if (LacksAggregate(use, *definition)) {
        return ErrorAt(place,
                       fmt::format("in a block without func, aggregate {} before math() reads it",
                                   Excerpt(use.name)));
      }
      field_order_.Add(use.field, definition->field);
      if (use.block != definition->block) block_order.Add(use.block, definition->block);
    }
    field_order_.Resolve();
    block_order.Resolve();
    for (const Use& use : uses_) {
      const Definition& definition = *MarkUsed(use.name);
      if (field_order_.Stuck(definition.field) ||
          (use.block != definition.block && block_order.Stuck(definition.block))) {
        return ErrorAt(fields_[use.field]->place,
                       fmt::format("the variable {} cannot be computed before it is used here, as "
                                   "the query's variables depend on each other in a cycle",
                                   Excerpt(use.name)));
      }
    }
    return OkStatus();
  }

  Status CheckMutation(const Mutation& mutation) {
    uses_.clear();
    if (mutation.condition) NoteUses(*mutation.condition);
    for (const Use& use : uses_) {
      if (MarkUsed(use.name) == nullptr) return InvalidArgument("@if: {}", Undefined(use.name));
    }
    HG_RETURN_IF_ERROR(CheckEdges(mutation.erase));
    return CheckEdges(mutation.set);
  }

  Status CheckEdges(const Edges& edges) {
    for (size_t row = 0; row < edges.size(); ++row) {
      const auto fail = [&](const std::string& cause) {
        const uint32_t line = row < edges.lines.size() ? edges.lines[row] : 0;
        return line == 0 ? InvalidArgument("{}", cause)
                         : InvalidArgument("line {}: {}", line, cause);
      };
      for (const Term term : {edges.subjects[row], edges.objects[row]}) {
        if (term.kind != Kind::kTyped) continue;
        const Text& text = term.text();
        if ((text.annotation() == kUidOf || text.annotation() == kValueOf) &&
            MarkUsed(text.value()) == nullptr) {
          return fail(Undefined(text.value()));
        }
      }
      const Term predicate = edges.predicates[row];
      if (predicate.bound() && IsReservedName(predicate.text().value())) {
        return fail(
            fmt::format("{} cannot be written, as names that begin with dgraph. are reserved",
                        Excerpt(predicate.text().value())));
      }
    }
    return OkStatus();
  }

  std::vector<const Field*> fields_;
  size_t block_ = 0;
  std::vector<Definition> definitions_;
  absl::flat_hash_map<std::string_view, size_t> definition_of_;
  std::vector<Use> uses_;
  Dependencies field_order_;
};

}  // namespace

bool IsReservedName(std::string_view name) {
  constexpr std::string_view kPrefix = "dgraph.";
  return EqualsIgnoringCase(name.substr(0, kPrefix.size()), kPrefix) && name != kTypePredicate;
}

Status CheckRequest(const Request& request) { return RequestChecker().Check(request); }

}  // namespace hopgraph::dql
