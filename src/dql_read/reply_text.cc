#include "dql_read/reply_text.h"

#include <algorithm>
#include <map>

#include "catalog/conversion.h"
#include "term/facets.h"

namespace hopgraph::dql {
namespace {

// Calls show(facet key, alias, value) for each facet that the field asks for.
template <class Show>
void ForEachFacet(const Field& field, Term packed, Show show) {
  if (!packed.bound()) return;
  TextArena arena;
  if (field.all_facets || field.type == Field::Type::kExpand) {
    for (const Facet& facet : UnpackFacets(packed, arena)) show(facet.key, "", facet.value);
    return;
  }
  for (const FacetRequest& facet : field.facets) {
    const Term value = FindFacet(packed, facet.key, arena);
    if (value.bound()) show(facet.key, facet.alias, value);
  }
}

}  // namespace

Status TooDeep() {
  return InvalidArgument("the reply is nested more than {} levels deep", kMaxReplyDepth);
}

void ReplyText::Close(char bracket) {
  if (text_.back() == ',') {
    text_.back() = bracket;
  } else {
    Put(bracket);
  }
  Put(',');
}

Status ReplyText::Account(size_t upcoming_bytes) {
  const size_t needed = text_.size() + upcoming_bytes;
  if (needed > charged_) {
    const size_t capacity = std::max<size_t>(2 * needed, 1024);
    HG_RETURN_IF_ERROR(WithContext(session_.Charge(capacity - charged_), "the reply is too large"));
    charged_ = capacity;
    text_.reserve(capacity + capacity / 8);
  }
  return session_.Check();
}

void ReplyText::PutEscaped(std::string_view text) {
  const auto plain = [](unsigned char c) { return c >= ' ' && c != '"' && c != '\\'; };
  if (std::ranges::all_of(text, plain)) return Put(text);
  std::string quoted;
  AppendDqlJson(OwnedTerm(Kind::kString, text).get(), quoted);
  text_.append(quoted, 1, quoted.size() - 2);
}

void ReplyText::PutKey(std::string_view name, std::string_view separator, std::string_view suffix) {
  const size_t begin = size();
  Put('"');
  PutEscaped(name);
  if (!separator.empty()) {
    Put(separator);
    PutEscaped(suffix);
  }
  Put('"');
  Put(':');
  if (members_ != nullptr) members_->push_back({begin, size()});
}

void ReplyText::PutString(std::string_view text) {
  Put('"');
  PutEscaped(text);
  Put("\",");
}

void ReplyText::PutValue(Term value) {
  if (value.kind == Kind::kNode) {
    Put('"');
    AppendUid(value.payload, text_);
    Put('"');
  } else if (value.bound()) {
    AppendDqlJson(value, text_);
  } else {
    Put("null");
  }
  Put(',');
}

void ReplyText::PutValues(const Output& output, size_t row) {
  const Lists& lists = output.lists;
  const uint32_t first = lists.begin(row);
  if (first == lists.end(row)) return;
  // Tagged strings follow untagged ones in a list, and only an open predicate has later kinds.
  const bool untagged = lists.values.kind(lists.end(row) - 1) < Kind::kLangString;
  if (output.all_languages() && !untagged) return PutLanguages(output, row);
  PutKey(output.key);
  if (!output.array) {
    PutValue(lists.values[first]);
    if (!lists.facets.empty()) PutFacets(*output.field, output.key, lists.facets[first]);
    return;
  }
  Put('[');
  for (uint32_t entry = first; entry < lists.end(row); ++entry) PutValue(lists.values[entry]);
  Close(']');
  if (!lists.facets.empty()) PutListFacets(output, row);
}

void ReplyText::PutLanguages(const Output& output, size_t row) {
  const Lists& lists = output.lists;
  std::multimap<std::string, uint32_t> entries;  // By key.
  for (uint32_t entry = lists.begin(row); entry < lists.end(row); ++entry) {
    const Term value = lists.values[entry];
    const bool tagged = value.kind == Kind::kLangString;
    entries.emplace(
        tagged ? fmt::format("{}@{}", output.key, value.text().annotation()) : output.key, entry);
  }
  for (auto at = entries.begin(); at != entries.end();) {
    const auto end = entries.upper_bound(at->first);
    PutKey(at->first);
    if (output.array) {
      Put('[');
      for (; at != end; ++at) PutValue(lists.values[at->second]);
      Close(']');
    } else {
      PutValue(lists.values[at->second]);
      PutFacets(*output.field, at->first, lists.facets_of(at->second));
    }
    at = end;
  }
}

void ReplyText::PutFacets(const Field& field, std::string_view key, Term packed) {
  ForEachFacet(field, packed, [&](std::string_view facet, std::string_view alias, Term value) {
    alias.empty() ? PutKey(key, "|", facet) : PutKey(alias);
    PutValue(value);
  });
}

// Each facet is an object that maps positions in the list to values.
void ReplyText::PutListFacets(const Output& output, size_t row) {
  const Lists& lists = output.lists;
  std::map<std::string, std::string> objects;
  for (uint32_t entry = lists.begin(row); entry < lists.end(row); ++entry) {
    const auto add = [&](std::string_view facet, std::string_view alias, Term value) {
      std::string& object =
          objects[alias.empty() ? fmt::format("{}|{}", output.key, facet) : std::string(alias)];
      object += fmt::format("\"{}\":", entry - lists.begin(row));
      AppendDqlJson(value, object);
      object += ',';
    };
    ForEachFacet(*output.field, lists.facets[entry], add);
  }
  for (const auto& [key, object] : objects) {
    PutKey(key);
    Put('{');
    Put(object);
    Close('}');
  }
}

void ReplyText::PutGroups(const Groups& groups, size_t row) {
  if (groups.offsets[row] == groups.offsets[row + 1]) return;
  PutKey("@groupby");
  std::vector<Member>* const members = std::exchange(members_, nullptr);
  Put('[');
  for (uint32_t group = groups.offsets[row]; group < groups.offsets[row + 1]; ++group) {
    Put('{');
    for (size_t i = 0; i < groups.names.size(); ++i) {
      if (!groups.columns[i][group].bound()) continue;
      PutKey(groups.names[i]);
      PutValue(groups.columns[i][group]);
    }
    Close('}');
  }
  Close(']');
  members_ = members;
}

}  // namespace hopgraph::dql
