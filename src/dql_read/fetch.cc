#include "dql_read/fetch.h"

#include <algorithm>
#include <optional>

#include "base/text.h"
#include "dql_read/comparisons.h"
#include "dql_read/functions.h"
#include "dql_read/patterns.h"
#include "plan/functions.h"

namespace hopgraph::dql {
namespace {

using CompileLeaf = absl::FunctionRef<StatusOr<Expression>(const Function&)>;

// A plan that has a row for each entry of some lists.
struct Entries {
  PlanBuilder plan;
  Sources sources;
  size_t lists = 1;
  Var value = 0;
  std::optional<Var> facets;
  bool distinct = true;
  bool ascending = false;  // Each list comes in the order of storage.
};

StatusOr<Expression> CompileCondition(const Condition& condition, CompileLeaf compile) {
  if (condition.type == Condition::Type::kFunction) return compile(condition.function);
  std::vector<Expression> parts;
  for (const Condition& part : condition.parts) {
    HG_ASSIGN_OR_RETURN(parts.emplace_back(), CompileCondition(part, compile));
  }
  if (condition.type == Condition::Type::kNot) return Apply(Op::kNot, std::move(parts));
  return Apply(condition.type == Condition::Type::kAnd ? Op::kAnd : Op::kOr, std::move(parts));
}

// Conjuncts become joins where that repeats no row, so that the planner may start from them.
Status AddFilter(const Condition& condition, const Subject& subject) {
  if (condition.type == Condition::Type::kAnd) {
    for (const Condition& part : condition.parts) HG_RETURN_IF_ERROR(AddFilter(part, subject));
    return OkStatus();
  }
  if (condition.type == Condition::Type::kFunction) {
    HG_ASSIGN_OR_RETURN(Test test, CompileFunction(condition.function, subject));
    if (test.distinct) {
      subject.plan.Add(std::move(test.clauses));
    } else {
      subject.plan.Add(Filter{Exists(std::move(test.clauses))});
    }
    return OkStatus();
  }
  const auto exists = [&](const Function& function) -> StatusOr<Expression> {
    HG_ASSIGN_OR_RETURN(Test test, CompileFunction(function, subject));
    return Exists(std::move(test.clauses));
  };
  HG_ASSIGN_OR_RETURN(Expression holds, CompileCondition(condition, exists));
  subject.plan.Add(Filter{std::move(holds)});
  return OkStatus();
}

Status FilterNodes(Session& session, const Condition& filter, Entries& entries) {
  const size_t unfiltered_clauses = entries.plan.relation().clauses.size();
  std::optional<Buffer<NodeId>> known;
  const auto candidates = [&]() -> StatusOr<Buffer<NodeId>> {
    if (known) return *known;
    PlanBuilder unfiltered = entries.plan;
    unfiltered.relation().clauses.resize(unfiltered_clauses);
    HG_ASSIGN_OR_RETURN(const auto found, session.Run(std::move(unfiltered), {entries.value}));
    return known.emplace(FrontierOf(found[0]).nodes);
  };
  entries.ascending = false;
  Status status = AddFilter(filter, {session, entries.plan, entries.value, false, candidates});
  if (!absl::IsInvalidArgument(status)) return status;
  // As in Dgraph, a filter that has nothing to test need not fit the schema.
  HG_ASSIGN_OR_RETURN(const Buffer<NodeId> nodes, candidates());
  return nodes.empty() ? OkStatus() : status;
}

Expression FacetOf(Var facets, std::string_view key) {
  return Call(function::kFacet, {Use(facets), TextConstant(key)});
}

StatusOr<Expression> CompileFacetTest(const Session& session, const Function& function,
                                      Var facets) {
  const Expression facet = FacetOf(facets, function.source.attribute.name);
  HG_ASSIGN_OR_RETURN(const Column operands, OperandsOf(session, function));
  Expression holds;
  if (IsComparison(function.name)) {
    holds = CompareConverting(function.name, facet, operands);
  } else if (!operands.empty()) {
    holds = Call(function.name == "allofterms" ? function::kAllOfTerms : function::kAnyOfTerms,
                 {facet, Constant(operands[0])});
  }
  return Apply(Op::kCoalesce, {std::move(holds), Constant(Term::Boolean(false))});
}

Status CheckSortable(const Predicate& predicate, const Attribute& attribute) {
  if (!predicate.exists()) {
    return InvalidArgument("Cannot sort by unknown attribute {}", attribute.name);
  }

  if (predicate.open) return OkStatus();
  constexpr std::array kSortable = {ValueType::kDefault,  ValueType::kString,
                                    ValueType::kInt,      ValueType::kFloat,
                                    ValueType::kDateTime, ValueType::kBigFloat};
  const PredicateSchema& schema = *predicate.schema;
  if (!schema.list && std::ranges::count(kSortable, schema.type) > 0) return OkStatus();
  return InvalidArgument("cannot sort by {}, whose type is {}{}", attribute.name,
                         schema.list ? "a list of " : "", NameOf(schema.type));
}

StatusOr<Var> AddSortValue(Session& session, const Source& source, Entries& entries) {
  PlanBuilder& plan = entries.plan;
  if (source.type == Source::Type::kValue) {
    // A join, since nodes that have no value in the variable are left out.
    const Binding& variable = session.variable(source.variable);

    const Var value = plan.NewVariable();
    plan.Add(MakeValues({entries.value, value}, {variable.nodes, variable.values}));
    const bool plain = (variable.values.kinds() & KindBit(Kind::kTyped)) == 0;
    return plain ? value : plan.Let(SortKeyOf(value));
  }
  HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.Resolve(source.attribute));
  HG_RETURN_IF_ERROR(CheckSortable(*predicate, source.attribute));
  entries.distinct = entries.distinct && HasOneValue(*predicate, source.attribute);
  Optional lookup;
  const Var value = AddValues(*predicate, source.attribute, entries.value, plan, lookup.right);
  plan.Add(std::move(lookup));
  if (source.attribute.languages.empty() && !predicate->Is(ValueType::kBigFloat)) return value;
  return plan.Let(SortKeyOf(value, LanguageOf(source.attribute)));
}

// Empty if the field asks for no order.
StatusOr<Sort> CompileOrder(Session& session, const Field& field, Entries& entries) {
  Sort sort;
  for (const FacetRequest& facet : field.facets) {
    if (!facet.descending || !entries.facets) continue;
    if (!field.order.empty()) return InvalidArgument("cannot sort by both facets and predicates");
    const Var value = entries.plan.Let(FacetOf(*entries.facets, facet.key));
    // Booleans have no order.
    const auto is = [&](bool truth) {
      return Apply(Op::kSameTerm, {Use(value), Constant(Term::Boolean(truth))});
    };
    const Var key =
        entries.plan.Let(Apply(Op::kIf, {Apply(Op::kOr, {is(true), is(false)}), {}, Use(value)}));
    sort.keys.push_back({key, *facet.descending, true});
  }
  for (const Order& order : field.order) {
    const Source& source = order.source;
    if (source.type == Source::Type::kValue && session.variable(source.variable).values.empty()) {
      continue;
    }
    HG_ASSIGN_OR_RETURN(const Var key, AddSortValue(session, source, entries));
    sort.keys.push_back({key, order.descending, true});
  }
  if (!sort.keys.empty()) sort.keys.push_back({entries.plan.Let(SortKeyOf(entries.value))});
  return sort;
}

std::vector<Var> OutputsOf(const Entries& entries) {
  std::vector<Var> outputs = {entries.sources.row, entries.value};
  if (entries.facets) outputs.push_back(*entries.facets);
  return outputs;
}

void DropRepeats(Entries& entries) {
  if (std::exchange(entries.distinct, true)) return;
  entries.plan.Add(Project{OutputsOf(entries)});
  entries.plan.Add(Distinct{});
}

StatusOr<Lists> RunEntries(Session& session, Entries entries, const std::optional<Slice>& slice) {
  const std::vector<Var> outputs = OutputsOf(entries);
  DropRepeats(entries);
  if (slice) entries.plan.Add(*slice);
  HG_ASSIGN_OR_RETURN(std::vector<Column> table, session.Run(std::move(entries.plan), outputs));
  table.resize(3);
  return MakeLists(entries.lists, table[0], std::move(table[1]), std::move(table[2]));
}

// The lists in uid order. Only their first `wanted` entries need be there.
StatusOr<Lists> RunUnsorted(Session& session, Entries entries, std::optional<uint64_t> wanted) {
  if (wanted && entries.ascending && !session.found_divided()) {
    const Slice first{.limit = wanted, .partition = entries.sources.partition};
    HG_ASSIGN_OR_RETURN(Lists lists, RunEntries(session, entries, first));
    // Storage puts named nodes first and DQL last, so one of them may have taken another's place.
    if (std::ranges::all_of(lists.values.payloads(), IsUidNode)) return lists;
  }
  HG_ASSIGN_OR_RETURN(Lists lists, RunEntries(session, std::move(entries), std::nullopt));
  PutInUidOrder(lists);
  return lists;
}

// Filters, sorts and cuts entries that are nodes.
StatusOr<Lists> SelectNodes(Session& session, const Field& field, Entries entries, Paging paging) {
  if (field.filter) HG_RETURN_IF_ERROR(FilterNodes(session, *field.filter, entries));
  if (field.after) {
    entries.plan.Add(
        Filter{Call(function::kAfter, {Use(entries.value), Constant(Term::Node(*field.after))})});
  }
  // Before the sort, which can then keep only the rows of the page.
  DropRepeats(entries);
  HG_ASSIGN_OR_RETURN(Sort sort, CompileOrder(session, field, entries));
  std::optional<uint64_t> wanted;
  if (paging == Paging::kApply && field.first > 0) {
    wanted = static_cast<uint64_t>(*field.first) + std::max<int64_t>(field.offset, 0);
  }
  Lists lists;
  if (sort.keys.empty()) {
    HG_ASSIGN_OR_RETURN(lists, RunUnsorted(session, std::move(entries), wanted));
  } else {
    entries.plan.Add(std::move(sort));
    std::optional<Slice> first;
    if (wanted) first = {.limit = wanted, .partition = entries.sources.partition};
    HG_ASSIGN_OR_RETURN(lists, RunEntries(session, std::move(entries), first));
  }
  if (paging == Paging::kApply) CutToPage(field, lists);
  return lists;
}

std::string_view TagOf(Term value) {
  return value.kind == Kind::kLangString ? value.text().annotation() : std::string_view();
}

// The first of the wanted languages that the list has.
std::optional<std::string_view> ChooseLanguage(const Lists& lists, size_t list,
                                               const std::vector<std::string>& wanted) {
  if (wanted.empty()) return "";
  for (const std::string& language : wanted) {
    std::optional<std::string_view> least;
    for (uint32_t entry = lists.begin(list); entry < lists.end(list); ++entry) {
      const std::string_view tag = TagOf(lists.values[entry]);
      if (EqualsIgnoringCase(tag, language)) return tag;
      if (language == "." && (!least || tag < *least)) least = tag;
    }
    if (least) return least;
  }
  return std::nullopt;
}

void KeepPreferredLanguage(const std::vector<std::string>& wanted, Lists& lists) {
  if (wanted.empty() && (lists.values.kinds() & KindBit(Kind::kLangString)) == 0) return;
  if (std::ranges::count(wanted, "*") > 0) return;
  std::optional<std::string_view> chosen;
  lists.Keep([&](size_t list, uint32_t entry) {
    if (entry == lists.begin(list)) chosen = ChooseLanguage(lists, list, wanted);
    return TagOf(lists.values[entry]) == chosen;
  });
}

// The nodes of uid(v), where v is a shortest path, keep its order.
const Column* PathOf(const Session& session, const Field& block) {
  const std::vector<Argument>& arguments = block.root->arguments;
  if (block.root->name != "uid" || arguments.size() != 1 || !block.order.empty() ||
      arguments[0].type == Argument::Type::kText) {
    return nullptr;
  }
  const Column& path = session.variable(arguments[0].text).path;
  return path.empty() ? nullptr : &path;
}

StatusOr<Lists> FetchRootInOrder(Session& session, const Field& block, Paging paging) {
  const Function& root = *block.root;
  if (root.name == "uid" && !block.filter && !block.after && block.order.empty()) {
    HG_ASSIGN_OR_RETURN(Buffer<NodeId> nodes, NodesOf(session, root.arguments));
    Lists lists = OneList(Column(Kind::kNode, std::move(nodes)));
    PutInUidOrder(lists);
    if (paging == Paging::kApply) CutToPage(block, lists);
    return lists;
  }
  Entries entries;
  entries.sources.row = entries.plan.NewVariable();
  entries.value = entries.plan.NewVariable();
  const auto no_candidates = [] { return StatusOr<Buffer<NodeId>>(Buffer<NodeId>()); };
  HG_ASSIGN_OR_RETURN(Test test, CompileFunction(root, {session, entries.plan, entries.value, true,
                                                        no_candidates}));
  entries.plan.Add(std::move(test.clauses));
  entries.distinct = test.distinct;
  entries.ascending = test.ascending;
  return SelectNodes(session, block, std::move(entries), paging);
}

}  // namespace

StatusOr<Lists> FetchRoot(Session& session, const Field& block, Paging paging) {
  const Column* path = PathOf(session, block);
  if (path == nullptr) return FetchRootInOrder(session, block, paging);
  HG_ASSIGN_OR_RETURN(const Lists selected, FetchRootInOrder(session, block, Paging::kNone));
  const Buffer<NodeId> allowed = FrontierOf(selected.values).nodes;
  Lists lists = OneList(*path);
  lists.Keep([&](size_t, uint32_t entry) {
    return std::ranges::binary_search(allowed, (*path)[entry].payload);
  });
  if (paging == Paging::kApply) CutToPage(block, lists);
  return lists;
}

StatusOr<Lists> FetchLists(Session& session, const Field& field, const Attribute& attribute,
                           std::span<const NodeId> nodes, Paging paging) {
  if (nodes.empty()) {
    Entries unused;
    HG_RETURN_IF_ERROR(CompileOrder(session, field, unused).status());
    return Lists();
  }
  HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.Resolve(attribute));
  session.CountRead(attribute.name, nodes.size());
  if (!predicate->exists() || predicate->Is(ValueType::kPassword)) return EmptyLists(nodes.size());

  Entries entries{.lists = nodes.size(), .ascending = !predicate->open};
  PlanBuilder& plan = entries.plan;
  entries.sources = AddSources(nodes, plan);
  const Var stored = plan.NewVariable();
  TriplePattern step = Step(*predicate, attribute, entries.sources.node, stored);
  plan.Add(step);
  entries.value = Converted(*predicate, stored, plan, plan.relation());
  if (field.all_facets || !field.facets.empty() || field.facet_filter ||
      field.type == Field::Type::kExpand) {
    entries.facets = plan.NewVariable();
    entries.ascending = false;
    step.graph = {.type = GraphScope::Type::kFacets, .name = *entries.facets};
    plan.Add(Optional{{{std::move(step)}}});
  }
  if (field.facet_filter) {
    const auto test = [&](const Function& function) {
      return CompileFacetTest(session, function, *entries.facets);
    };
    HG_ASSIGN_OR_RETURN(Expression holds, CompileCondition(*field.facet_filter, test));
    plan.Add(Filter{std::move(holds)});
  }

  const bool selects_nodes = field.filter || field.after || !field.order.empty();
  if (predicate->Is(ValueType::kUid) || (predicate->open && selects_nodes)) {
    return SelectNodes(session, field, std::move(entries), paging);
  }
  HG_ASSIGN_OR_RETURN(Lists lists, RunUnsorted(session, std::move(entries), std::nullopt));
  KeepPreferredLanguage(attribute.languages, lists);
  if (paging == Paging::kApply && predicate->open) CutToPage(field, lists);
  return lists;
}

StatusOr<Column> CheckPasswords(Session& session, const Field& field,
                                std::span<const NodeId> nodes) {
  HG_ASSIGN_OR_RETURN(const Predicate* predicate, session.Resolve(field.attribute));
  if (!predicate->Is(ValueType::kPassword)) {
    return InvalidArgument("checkpwd needs a password predicate, which {} is not",
                           field.attribute.name);
  }
  PlanBuilder plan;
  const Sources sources = AddSources(nodes, plan);
  const Var hash = AddValues(*predicate, field.attribute, sources.node, plan, plan.relation());
  // A bind, not a filter: the planner could test every hash before it joins the nodes.
  const Var matches =
      plan.Let(Call(function::kCheckPassword, {Use(hash), TextConstant(field.password)}));
  HG_ASSIGN_OR_RETURN(const std::vector<Column> found,
                      session.Run(std::move(plan), {sources.row, matches}));
  return Scatter(nodes.size(), found[0], found[1]);
}

}  // namespace hopgraph::dql
