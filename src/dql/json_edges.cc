#include "dql/json_edges.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <limits>
#include <tuple>
#include <vector>

#include "base/text.h"
#include "dql/edge_builder.h"

namespace hopgraph::dql {
namespace {

using JsonType = JsonValue::Type;

// The v of "`function`(v)", which may have blanks; empty for any other text.
std::string_view VariableIn(std::string_view text, std::string_view function) {
  text = TrimSpace(text);
  if (!text.starts_with(function) || !text.ends_with(')')) return {};
  text = TrimSpace(text.substr(function.size()));
  if (!text.starts_with('(')) return {};
  const std::string_view name = TrimSpace(text.substr(1, text.size() - 2));
  return Scanner(name).PeekWord() == name ? name : std::string_view();
}

bool IsGeometry(const JsonValue& object) {
  size_t members = 0;
  for (const JsonValue& member : object) {
    const bool fits = member.key == "type"
                          ? member.type == JsonType::kString
                          : member.key == "coordinates" && member.type == JsonType::kArray;
    if (!fits) return false;
    ++members;
  }
  return members == 2 && object.Find("type") != nullptr && object.Find("coordinates") != nullptr;
}

void AppendCoordinates(const JsonValue& value, std::string& out) {
  if (value.type != JsonType::kArray) {
    out += value.type == JsonType::kNumber ? value.text : "null";
    return;
  }
  out += '[';
  for (const JsonValue& item : value) {
    if (out.back() != '[') out += ',';
    AppendCoordinates(item, out);
  }
  out += ']';
}

class JsonEdgeReader {
 public:
  JsonEdgeReader(const JsonTree& tree, Action action, Edges& edges, uint64_t& next_blank)
      : tree_(tree), action_(action), edges_(edges), builder_(edges), next_blank_(next_blank) {
    for (const std::string& name : edges.list_predicates) lists_.insert(Keep(name));
    for (const std::string& name : edges.single_predicates) singles_.insert(Keep(name));
  }

  Status ReadRoot(const JsonValue& value) {
    if (value.type != JsonType::kObject) return tree_.ErrorAt(value, "expected an object");
    if (value.empty()) return OkStatus();
    HG_ASSIGN_OR_RETURN(const Term subject, SubjectOf(value));
    if (action_ == Action::kErase && value.span == 2) return builder_.Add(subject, {}, {}, {}, 0);
    return ReadMembers(value, subject);
  }

 private:
  static constexpr size_t kWholeValue = std::numeric_limits<size_t>::max();

  // A member "predicate|key", or one entry of such a member's map from list indexes to values.
  struct FacetMember {
    std::string_view predicate;
    size_t index;
    std::string_view key;
    const JsonValue* value;

    std::pair<std::string_view, size_t> Edge() const { return {predicate, index}; }
  };
  // The part of facet_members_ that belongs to one object.
  struct FacetRange {
    size_t begin;
    size_t end;
  };
  // One member of an object, as the start of statements.
  struct Member {
    Term subject;
    std::string_view key;
    EdgeBuilder::Predicate predicate;
    FacetRange facets;
  };

  template <class T>
  StatusOr<T> At(const JsonValue& value, StatusOr<T> result) const {
    if (result.ok()) return result;
    return tree_.ErrorAt(value, Message(result.status()));
  }

  std::string_view Keep(std::string_view text) {
    return builder_.arena().Make(Kind::kString, text).text().value();
  }

  // Unbound unless `text` is a call of `function`.
  Term VariableOf(std::string_view text, std::string_view function, std::string_view kind) {
    const std::string_view name = builder_.from_file() ? "" : VariableIn(text, function);
    return name.empty() ? Term{} : builder_.Variable(kind, name);
  }

  StatusOr<Term> SubjectOf(const JsonValue& object) {
    const JsonValue* uid = object.Find("uid");
    if (uid != nullptr && uid->type != JsonType::kNull) {
      if (uid->type != JsonType::kString && uid->type != JsonType::kNumber) {
        return tree_.ErrorAt(*uid, "a uid is a string or a number");
      }
      if (const Term variable = VariableOf(uid->text, "uid", kUidOf); variable.bound())
        return variable;
      // Clients that serialise a struct write an unset uid as "" or 0.
      if (!uid->text.empty() && ParseUnsigned(uid->text) != 0)
        return At(*uid, builder_.Node(uid->text));
    }
    if (action_ == Action::kErase) return tree_.ErrorAt(object, "an object to delete needs a uid");
    text_.clear();
    fmt::format_to(std::back_inserter(text_), "_:dg.{}", next_blank_++);
    return builder_.arena().Make(Kind::kName, text_);
  }

  // The caller gives the range back by shrinking facet_members_.
  StatusOr<FacetRange> GatherFacets(const JsonValue& object) {
    const size_t begin = facet_members_.size();
    for (const JsonValue& member : object) {
      const size_t bar = member.key.find('|');
      if (bar == std::string_view::npos) continue;
      const std::string_view predicate = member.key.substr(0, bar);
      const std::string_view key = member.key.substr(bar + 1);
      if (key.empty()) return tree_.ErrorAt(member, "expected a facet's key after '|'");
      if (member.type != JsonType::kObject) {
        facet_members_.push_back({predicate, kWholeValue, key, &member});
        continue;
      }
      for (const JsonValue& entry : member) {
        const std::optional<uint64_t> index = ParseUnsigned(entry.key);
        if (!index || *index == kWholeValue) {
          return tree_.ErrorAt(entry, "the keys of a list's facets are indexes, such as \"0\"");
        }
        facet_members_.push_back({predicate, *index, key, &entry});
      }
    }
    std::ranges::sort(std::span(facet_members_).subspan(begin), {}, [](const FacetMember& member) {
      return std::tuple(member.predicate, member.index, member.value);
    });
    return FacetRange{begin, facet_members_.size()};
  }

  std::span<const FacetMember> FacetsOf(FacetRange range, std::string_view key,
                                        size_t index) const {
    const auto members = std::span(facet_members_).subspan(range.begin, range.end - range.begin);
    return std::ranges::equal_range(members, std::pair(key, index), {}, &FacetMember::Edge);
  }

  Status AppendFacets(std::span<const FacetMember> members) {
    for (const FacetMember& member : members) {
      const JsonValue& value = *member.value;
      if (value.type == JsonType::kNull) continue;
      Term term;
      if (value.type == JsonType::kString) {
        term = builder_.DateTime(value.text);
        if (!term.bound()) term = builder_.arena().Make(Kind::kString, value.text);
      } else if (value.type == JsonType::kArray || value.type == JsonType::kObject) {
        return tree_.ErrorAt(value, "a facet is a string, a number, true or false");
      } else {
        HG_ASSIGN_OR_RETURN(const EdgeBuilder::Object scalar, NumberOrBoolean(value));
        term = scalar.term;
      }
      facets_.push_back({member.key, term});
    }
    return OkStatus();
  }

  StatusOr<EdgeBuilder::Object> NumberOrBoolean(const JsonValue& value) const {
    using Object = EdgeBuilder::Object;
    if (value.type == JsonType::kBoolean) {
      return Object{Term::Boolean(value.text == "true"), ValueType::kBool};
    }
    if (const std::optional<int64_t> integer = ParseSigned(value.text)) {
      return Object{Term::Integer(*integer), ValueType::kInt};
    }
    const std::optional<double> number = ParseFinite(value.text);
    if (!number || value.text.find_first_of(".eE") == std::string_view::npos) {
      return tree_.ErrorAt(value, fmt::format("{} does not fit 64 bits", Excerpt(value.text)));
    }
    return Object{Term::Double(*number), ValueType::kFloat};
  }

  StatusOr<EdgeBuilder::Object> LiteralOf(const Member& member, const JsonValue& value) {
    using Object = EdgeBuilder::Object;
    if (value.type == JsonType::kObject) {
      const std::string_view type = value.Find("type")->text;
      text_.assign(R"({"type":")").append(Scanner(type).PeekWord() == type ? type : "");
      text_ += R"(","coordinates":)";
      AppendCoordinates(*value.Find("coordinates"), text_);
      text_ += '}';
      return At(value, builder_.Literal(text_, ValueType::kGeo));
    }
    if (value.type != JsonType::kString) return NumberOrBoolean(value);
    if (value.text.find('(') != std::string_view::npos) {
      if (const Term uid = VariableOf(value.text, "uid", kUidOf); uid.bound()) {
        return Object{uid, ValueType::kUid};
      }
      if (const Term val = VariableOf(value.text, "val", kValueOf); val.bound()) return Object{val};
    }
    // Text that reads as a vector makes a new predicate a vector. It stays text, for one that is
    // not.
    const bool is_vector = value.text.starts_with('[') && value.text.ends_with(']') &&
                           value.text.find_first_of("0123456789") != std::string_view::npos &&
                           !member.predicate.language.bound() &&
                           builder_.Literal(value.text, ValueType::kVector).ok();
    return Object{builder_.String(member.predicate, value.text),
                  is_vector ? ValueType::kVector : ValueType::kString};
  }

  // An export labels each object with its namespace. Elsewhere "namespace" is a predicate.
  bool IsNamespaceLabel(const JsonValue& member) const {
    return member.key == "namespace" &&
           (member.text == "0x0" ||
            (builder_.from_file() && member.text.starts_with("0x") && ParseUnsigned(member.text)));
  }

  Status ReadMembers(const JsonValue& object, Term subject) {
    HG_ASSIGN_OR_RETURN(const FacetRange facets, GatherFacets(object));
    return ReadMembers(object, subject, facets);
  }

  Status ReadMembers(const JsonValue& object, Term subject, FacetRange facets) {
    for (const JsonValue& value : object) {
      if (value.key == "uid") continue;
      if (value.key.find('|') != std::string_view::npos) continue;
      if (IsNamespaceLabel(value)) {
        const Status status = CheckNamespace(value.text);
        if (!status.ok()) return tree_.ErrorAt(value, Message(status));
        continue;
      }
      HG_ASSIGN_OR_RETURN(const auto predicate, At(value, builder_.FindPredicate(value.key)));
      HG_RETURN_IF_ERROR(ReadMember({subject, value.key, predicate, facets}, value));
    }
    facet_members_.resize(facets.begin);
    return OkStatus();
  }

  Status ReadMember(const Member& member, const JsonValue& value) {
    const std::string_view name = member.predicate.name.text().value();
    if (value.type == JsonType::kNull) {
      return action_ == Action::kErase ? builder_.Add(member.subject, member.predicate, {}, {}, 0)
                                       : OkStatus();
    }
    if (value.type != JsonType::kArray) {
      if (value.type == JsonType::kObject && singles_.insert(name).second) {
        edges_.single_predicates.emplace_back(name);
      }
      return ReadEdge(member, value, kWholeValue);
    }
    if (lists_.insert(name).second) edges_.list_predicates.emplace_back(name);
    const bool one_item = value.empty() || (*value.begin()).span + 1 == value.span;
    const std::span<const FacetMember> unindexed = FacetsOf(member.facets, member.key, kWholeValue);
    size_t index = 0;
    for (const JsonValue& item : value) {
      if (item.type == JsonType::kArray || item.type == JsonType::kNull) {
        return tree_.ErrorAt(item, "a list cannot hold null or another list");
      }
      if (!one_item && !unindexed.empty() && item.type != JsonType::kObject) {
        return tree_.ErrorAt(*unindexed[0].value,
                             R"(a list's facets are a map from indexes, such as {"0": ...})");
      }
      HG_RETURN_IF_ERROR(ReadEdge(member, item, index++));
    }
    return OkStatus();
  }

  Status ReadEdge(const Member& member, const JsonValue& value, size_t index) {
    const bool is_node = value.type == JsonType::kObject && !IsGeometry(value);
    if (is_node && value.empty() && index == kWholeValue) return OkStatus();
    facets_.clear();
    HG_RETURN_IF_ERROR(
        AppendFacets(FacetsOf(member.facets, member.key, index == kWholeValue ? 0 : index)));
    if (!is_node) {
      // Beside a node, these would be the facets of the edge that leads to this object.
      HG_RETURN_IF_ERROR(AppendFacets(FacetsOf(member.facets, member.key, kWholeValue)));
      HG_ASSIGN_OR_RETURN(const EdgeBuilder::Object literal, LiteralOf(member, value));
      return Add(member, value, literal);
    }
    HG_ASSIGN_OR_RETURN(const Term node, SubjectOf(value));
    HG_ASSIGN_OR_RETURN(const FacetRange facets, GatherFacets(value));
    HG_RETURN_IF_ERROR(AppendFacets(FacetsOf(facets, member.key, kWholeValue)));
    HG_RETURN_IF_ERROR(Add(member, value, {node, ValueType::kUid}));
    return ReadMembers(value, node, facets);
  }

  Status Add(const Member& member, const JsonValue& value, EdgeBuilder::Object object) {
    const Status status = builder_.Add(member.subject, member.predicate, object, facets_, 0);
    return status.ok() ? status : tree_.ErrorAt(value, Message(status));
  }

  const JsonTree& tree_;
  const Action action_;
  Edges& edges_;
  EdgeBuilder builder_;
  uint64_t& next_blank_;
  absl::flat_hash_set<std::string_view> lists_;
  absl::flat_hash_set<std::string_view> singles_;
  std::vector<FacetMember> facet_members_;  // Of the objects being read, outermost first.
  std::vector<Facet> facets_;
  std::string text_;
};

}  // namespace

Status ReadJsonEdges(const JsonTree& tree, const JsonValue& value, Action action, Edges& edges,
                     uint64_t& next_blank) {
  JsonEdgeReader reader(tree, action, edges, next_blank);
  if (value.type != JsonType::kArray) return reader.ReadRoot(value);
  for (const JsonValue& item : value) HG_RETURN_IF_ERROR(reader.ReadRoot(item));
  return OkStatus();
}

Status ParseJsonEdges(std::string_view text, Action action, Edges& edges, uint64_t& next_blank) {
  JsonTree tree;
  HG_RETURN_IF_ERROR(tree.Parse(text));
  return ReadJsonEdges(tree, tree.root(), action, edges, next_blank);
}

}  // namespace hopgraph::dql
