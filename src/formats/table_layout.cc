#include "formats/table_layout.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/ascii.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/byte_scan.h"
#include "base/text.h"
#include "formats/format.h"
#include "formats/input.h"
#include "formats/lexical.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

constexpr size_t kNotFound = std::string_view::npos;
constexpr std::string_view kDigits = "0123456789";

std::string_view WithoutTrailing(std::string_view text, std::string_view characters) {
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

std::string_view LastSegment(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool IsIri(std::string_view name) {
  return name.starts_with("urn:") || (IsAbsoluteIri(name) && name.find("://") != kNotFound);
}

// "person" for "data/person_0_0.csv.gz" and for "person/part-00000.csv"; empty for a pipe.
std::string_view TableName(std::string_view path) {
  if (!FormatOfFileName(path) || FindInvalidUtf8(path) != kNotFound) return {};
  std::string_view name = LastSegment(WithoutCompressionEnding(path));
  if (name.starts_with("part-") || name.starts_with("part_")) {
    const std::string_view folder =
        LastSegment(WithoutTrailing(path.substr(0, path.rfind('/') + 1), "/"));
    return WithoutTrailing(folder, ".");
  }
  name = name.substr(0, name.rfind('.'));
  for (size_t cut = 0; (cut = name.find_last_not_of(kDigits)) != kNotFound &&
                       cut + 1 < name.size() && (name[cut] == '_' || name[cut] == '-');) {
    name = name.substr(0, cut);
  }
  return name;
}

// True for "nodes" or "road_edges": the table's nodes have no type.
bool IsUntypedName(std::string_view table_name) {
  constexpr auto kWords = std::to_array<std::string_view>(
      {"node", "nodes", "vertex", "vertices", "edge", "edges", "edgelist"});
  return std::ranges::count(kWords,
                            Lowercase(table_name.substr(table_name.find_last_of("_-. ") + 1))) > 0;
}

enum class Role : uint8_t { kProperty, kId, kSource, kTarget, kLabel, kType, kIgnored };

struct HeaderCell {
  std::string name;
  Role role = Role::kProperty;
  // The type of node that a key column names. Empty: they have none. Absent: it does not say.
  std::optional<std::string> node_type;
  CellType type = CellType::kInferred;
  bool is_list = false;
};

// Knows Neo4j's "name:int", "tags:string[]" and ":START_ID(Person)".
HeaderCell ParseHeaderCell(std::string_view text) {
  constexpr auto kRoles =
      std::to_array<std::pair<std::string_view, Role>>({{"ID", Role::kId},
                                                        {"START_ID", Role::kSource},
                                                        {"END_ID", Role::kTarget},
                                                        {"LABEL", Role::kLabel},
                                                        {"TYPE", Role::kType},
                                                        {"IGNORE", Role::kIgnored}});
  const size_t colon = text.rfind(':');
  if (colon == kNotFound) return {std::string(text)};
  HeaderCell cell{std::string(text.substr(0, colon))};
  std::string_view mark = text.substr(colon + 1);
  std::string_view node_type;
  if (const size_t open = mark.find('('); open != kNotFound && mark.ends_with(')')) {
    node_type = mark.substr(open + 1, mark.size() - open - 2);
    mark = mark.substr(0, open);
  }
  for (const auto& [word, role] : kRoles) {
    // "rdfs:label" and "dc:type" are plain names.
    if (cell.name.empty() ? EqualsIgnoringCase(mark, word) : mark == word) {
      const bool is_key = role == Role::kId || role == Role::kSource || role == Role::kTarget;
      return {is_key && cell.name.empty() ? "id" : cell.name, role, std::string(node_type)};
    }
  }
  cell.is_list = mark.ends_with("[]");
  const auto type =
      ValueTypeOfName(Lowercase(mark.substr(0, mark.size() - (cell.is_list ? 2 : 0))));
  if (!type) return {std::string(text)};
  cell.type = *type;
  return cell;
}

// "Person" for "Person.id", "Person2Id" and "Person_id"; empty for any other name.
std::string_view ReferencedType(std::string_view name) {
  if (name.starts_with('#')) name.remove_prefix(1);  // A commented header whose cells are quoted.
  if (name.size() < 3 || Lowercase(name.substr(name.size() - 2)) != "id") return {};
  const std::string_view stem = name.substr(0, name.size() - 2);
  const bool camel_case = name[stem.size()] == 'I' && !absl::ascii_isupper(stem.back());
  if (!camel_case && WithoutTrailing(stem, "._ ") == stem) return {};
  return WithoutTrailing(stem, "._ 0123456789");
}

// The side of an edge that a name such as "from" or "target_id" stands for.
Role SideOf(std::string_view name) {
  constexpr auto kSources = std::to_array<std::string_view>(
      {"source", "src", "from", "fromnode", "node1", "node_1", "id1", "id_1"});
  constexpr auto kTargets = std::to_array<std::string_view>(
      {"target", "dst", "dest", "destination", "to", "tonode", "node2", "node_2", "id2", "id_2"});
  const std::string_view type = ReferencedType(name);
  const std::string word = Lowercase(type.empty() ? name : type);
  if (std::ranges::count(kSources, word) > 0) return Role::kSource;
  return std::ranges::count(kTargets, word) > 0 ? Role::kTarget : Role::kProperty;
}

class TablePlanner {
 public:
  TablePlanner(std::vector<std::string> header, std::string_view table_name,
               const TableOptions& options)
      : options_(options), table_name_(table_name), kind_(options.kind) {
    for (const std::string& text : header) cells_.push_back(ParseHeaderCell(text));
    layout_.header = std::move(header);
    if (!kind_ && !(options.edge_predicate + options.source_type + options.target_type).empty()) {
      kind_ = TableKind::kEdges;
    }
  }

  StatusOr<TableLayout> Run() && {
    HG_RETURN_IF_ERROR(ApplyColumnTypes());
    if (With(Role::kId).empty() && With(Role::kSource).empty() && With(Role::kTarget).empty()) {
      HG_RETURN_IF_ERROR(FindKeys());
    }
    const std::vector<size_t> ids = With(Role::kId);
    const std::vector<size_t> sources = With(Role::kSource);
    const std::vector<size_t> targets = With(Role::kTarget);
    if (ids.size() == 1 && sources.empty() && targets.empty() && kind_ != TableKind::kEdges) {
      HG_RETURN_IF_ERROR(PlanNodes(ids[0]));
    } else if (ids.empty() && sources.size() == 1 && targets.size() == 1 &&
               kind_ != TableKind::kNodes) {
      HG_RETURN_IF_ERROR(PlanEdges(sources[0], targets[0]));
    } else {
      return InvalidArgument(
          "a node table has one :ID column, and an edge table one :START_ID and one :END_ID");
    }
    HG_RETURN_IF_ERROR(PlanProperties());
    if (!layout_.type_iri.empty()) HG_RETURN_IF_ERROR(CheckIri(layout_.type_iri));
    return std::move(layout_);
  }

 private:
  template <class Test>
  std::vector<size_t> Where(Test test) const {
    std::vector<size_t> columns;
    for (size_t i = 0; i < cells_.size(); ++i) {
      if (test(cells_[i])) columns.push_back(i);
    }
    return columns;
  }
  std::vector<size_t> With(Role role) const {
    return Where([role](const HeaderCell& cell) { return cell.role == role; });
  }

  // A name that this table lacks is no error, as one set of options serves all files of a load.
  Status ApplyColumnTypes() {
    for (const auto& [name, type_name] : options_.column_types) {
      const std::optional<CellType> type = ValueTypeOfName(Lowercase(type_name));
      if (!type) {
        return InvalidArgument(
            "'{}' is not a column type; use string, integer, decimal, double, boolean, date or "
            "datetime",
            type_name);
      }
      for (HeaderCell& cell : cells_) {
        if (EqualsIgnoringCase(cell.name, name)) cell.type = *type;
      }
    }
    return OkStatus();
  }

  // Gives roles to the key columns of a header that marks none.
  Status FindKeys() {
    const auto ids = Where([](const HeaderCell& cell) { return Lowercase(cell.name) == "id"; });
    const auto sources =
        Where([](const HeaderCell& cell) { return SideOf(cell.name) == Role::kSource; });
    const auto targets =
        Where([](const HeaderCell& cell) { return SideOf(cell.name) == Role::kTarget; });
    const auto references =
        Where([](const HeaderCell& cell) { return !ReferencedType(cell.name).empty(); });
    const bool has_sides = sources.size() == 1 && targets.size() == 1;
    if (!kind_ && has_sides && !ids.empty()) {
      return InvalidArgument(
          "the header has both an id and the two ends of an edge; say whether this is a table of "
          "nodes or of edges");
    }
    if (kind_ != TableKind::kNodes && has_sides) return MarkEnds(sources[0], targets[0]);
    if (kind_ != TableKind::kEdges && !ids.empty()) return Mark(ids[0], Role::kId);
    if (kind_ != TableKind::kNodes && references.size() == 2)
      return MarkEnds(references[0], references[1]);
    // LDBC's "Person.id|email" lists more values for nodes of another table.
    if (kind_ != TableKind::kEdges && references.size() == 1 && references[0] == 0)
      return Mark(0, Role::kId);
    if (kind_ == TableKind::kNodes) return Mark(0, Role::kId);
    if (kind_ == TableKind::kEdges && cells_.size() > 1) return MarkEnds(0, 1);
    return InvalidArgument(
        "expected a header with an 'id' column, or with 'source' and 'target', but this line "
        "starts with '{}'; "
        "remove any lines above the header, rename its columns, or say whether this is a table of "
        "nodes or of edges",
        layout_.header[0].size() <= 80 ? layout_.header[0] : "a long text");
  }

  Status Mark(size_t column, Role role) {
    HeaderCell& cell = cells_[column];
    cell.role = role;
    const std::string_view type = ReferencedType(cell.name);
    if (!type.empty() && SideOf(cell.name) == Role::kProperty) {
      cell.node_type = IsUntypedName(type) ? "" : type;
      cell.name = "id";
    }
    return OkStatus();
  }
  Status MarkEnds(size_t source, size_t target) {
    HG_RETURN_IF_ERROR(Mark(source, Role::kSource));
    return Mark(target, Role::kTarget);
  }

  // By the options, else by the header, else none if the table's name says so.
  std::optional<std::string> NodeType(size_t column, const std::string& option) const {
    if (!option.empty()) return option;
    if (!options_.node_type.empty()) return options_.node_type;
    if (!cells_[column].node_type && IsUntypedName(table_name_)) return "";
    return cells_[column].node_type;
  }

  Status PlanNodes(size_t id) {
    std::optional<std::string> type = NodeType(id, "");
    if (!type && table_name_.empty())
      return InvalidArgument(
          "the table has no file name to take its node type from; give the node type");
    if (!type) type = table_name_;
    layout_.subject = KeyOf(id, *type);
    if (!type->empty()) {
      if (!IsIri(*type)) type->front() = absl::ascii_toupper(type->front());
      layout_.type_iri = IriOf(*type);
    }
    if (!With(Role::kType).empty()) return InvalidArgument("only an edge table has a :TYPE column");
    layout_.type_columns = With(Role::kLabel);
    cells_[id].role = Role::kProperty;
    if (cells_[id].name.empty() || Lowercase(cells_[id].name) == "id") cells_[id].name = "id";
    return OkStatus();
  }

  Status PlanEdges(size_t source, size_t target) {
    const std::optional<std::string> from = NodeType(source, options_.source_type);
    const std::optional<std::string> to = NodeType(target, options_.target_type);
    if (!from || !to) {
      return InvalidArgument(
          "the header does not say which type of node the edges join; give the node type ('node' "
          "for none), "
          "or name the columns like 'Person.id'");
    }
    layout_.subject = KeyOf(source, *from);
    layout_.object = KeyOf(target, *to);
    layout_.type_columns = With(Role::kType);
    if (layout_.type_columns.size() > 1 || !With(Role::kLabel).empty()) {
      return InvalidArgument("an edge table has at most one :TYPE column, and no :LABEL");
    }
    if (!layout_.type_columns.empty()) return OkStatus();

    std::string_view name = IsUntypedName(table_name_) ? "edge" : table_name_;
    const std::string lower = Lowercase(name);
    const size_t ends = from->size() + to->size() + 2;
    if (name.size() > ends && lower.starts_with(Lowercase(*from) + '_') &&
        lower.ends_with('_' + Lowercase(*to))) {
      name = name.substr(from->size() + 1, name.size() - ends);
    }
    if (!options_.edge_predicate.empty()) name = options_.edge_predicate;
    if (name.empty())
      return InvalidArgument(
          "the table has no file name to take its predicate from; give the edge predicate");
    layout_.type_iri = IriOf(name);
    return OkStatus();
  }

  Status PlanProperties() {
    absl::flat_hash_set<std::string> names;
    for (const size_t column : With(Role::kProperty)) {
      HeaderCell& cell = cells_[column];
      if (cell.name.empty()) cell.name = fmt::format("column{}", column + 1);
      if (!names.insert(cell.name).second)
        return InvalidArgument("two columns are named '{}'", cell.name);
      layout_.properties.push_back({column, IriOf(cell.name), cell.type, cell.is_list});
      HG_RETURN_IF_ERROR(CheckIri(layout_.properties.back().predicate));
    }
    return OkStatus();
  }

  // In lower case, as LDBC's "tagclass_0_0.csv" holds the nodes of "TagClass.id".
  TableLayout::Key KeyOf(size_t column, std::string_view type) const {
    if (IsIri(type)) type = type.substr(type.find_last_of(":/#") + 1);
    std::string start = options_.iri_prefix;
    AppendIriSegment(type.empty() ? "node" : Lowercase(type), start);
    return {column, start + '/', cells_[column].type};
  }

  std::string IriOf(std::string_view name) const {
    if (IsIri(name)) return std::string(name);
    std::string iri = options_.iri_prefix;
    AppendIriSegment(name, iri);
    return iri;
  }

  const TableOptions& options_;
  const std::string_view table_name_;
  std::optional<TableKind> kind_;
  std::vector<HeaderCell> cells_;
  TableLayout layout_;
};

}  // namespace

StatusOr<TableLayout> PlanTable(std::vector<std::string> header, std::string_view file_name,
                                const TableOptions& options) {
  return TablePlanner(std::move(header), TableName(file_name), options).Run();
}

StatusOr<TableLayout> PlanEdgeList(std::vector<std::string> header, const TableOptions& options) {
  return TablePlanner(std::move(header), "edges", options).Run();
}

void AppendIriSegment(std::string_view name, std::string& iri) {
  const auto is_special = [](auto c) {
    return kIsForbiddenInIri(c) | (c == '%') | (c == '/') | (c == '?') | (c == '#') | (c == '[') |
           (c == ']') | (c == 0x7f);
  };
  for (size_t copied = 0; copied < name.size();) {
    const size_t at = FindByte(name, copied, is_special);
    iri.append(name, copied, at - copied);
    if (at < name.size()) iri += fmt::format("%{:02X}", static_cast<int>(name[at]));
    copied = at + 1;
  }
}

}  // namespace hopgraph
