#include "shell/json_views.h"

#include <simdjson.h>

#include <algorithm>
#include <utility>

namespace hopgraph::shell {
namespace {

// The size of the string, or else 1.
size_t JsonTokenSize(std::string_view json) {
  if (json[0] != '"') return 1;
  size_t at = 1;
  while (at < json.size() && json[at] != '"') at += json[at] == '\\' ? 2 : 1;
  return std::min(at + 1, json.size());
}

// Whether the object or array that starts here is short, and holds no other.
bool FitsOneLine(std::string_view json) {
  constexpr size_t kLongest = 60;
  json = json.substr(0, kLongest);
  for (size_t at = 1; at < json.size(); at += JsonTokenSize(json.substr(at))) {
    if (json[at] == '}' || json[at] == ']') return true;
    if (json[at] == '{' || json[at] == '[') break;
  }
  return false;
}

// These two give nothing for a member that is missing.
std::vector<simdjson::dom::element> ListAt(simdjson::dom::element object, const char* key) {
  std::vector<simdjson::dom::element> members;
  if (simdjson::dom::array list; object[key].get(list) == simdjson::SUCCESS) {
    for (const simdjson::dom::element member : list) members.push_back(member);
  }
  return members;
}

std::string TextIn(auto value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? std::string(text) : "";
}

// The texts of a list, or the names of its objects.
std::string NamesAt(simdjson::dom::element object, const char* key) {
  std::string names;
  for (simdjson::dom::element member : ListAt(object, key)) {
    names.append(names.empty() ? "" : ", ")
        .append(member.is_object() ? TextIn(member["name"]) : TextIn(member));
  }
  return names;
}

SchemaListing::Predicate PredicateIn(simdjson::dom::element entry) {
  const auto has = [&](const char* flag) { return entry[flag].error() == simdjson::SUCCESS; };
  const std::string type = TextIn(entry["type"]);
  std::string indexes = NamesAt(entry, "index_specs");
  if (indexes.empty()) indexes = NamesAt(entry, "tokenizer");
  std::string directives = indexes.empty() ? "" : "@index(" + indexes + ")";
  for (std::string flag : {"reverse", "count", "upsert", "lang", "no_conflict", "unique"}) {
    if (!has(flag.c_str())) continue;
    std::erase(flag, '_');
    directives.append(directives.empty() ? "@" : " @").append(flag);
  }
  return {TextIn(entry["predicate"]), has("list") ? '[' + type + ']' : type, directives};
}

}  // namespace

std::string IndentJson(std::string_view json) {
  std::string out;
  size_t depth = 0;
  bool on_one_line = false;
  const auto next_line = [&] { out.append("\n").append(2 * depth, ' '); };
  while (!json.empty()) {
    const char c = json[0];
    if ((c == '}' || c == ']') && !std::exchange(on_one_line, false) && depth > 0) {
      --depth;
      next_line();
    }
    if (c == '{' || c == '[') on_one_line = FitsOneLine(json);
    const size_t size = JsonTokenSize(json);
    out += json.substr(0, size);
    json.remove_prefix(size);
    if (c == ':' || (c == ',' && on_one_line)) {
      out += ' ';
    } else if (!on_one_line && (c == '{' || c == '[' || c == ',')) {
      depth += c == ',' ? 0 : 1;
      next_line();
    }
  }
  return out;
}

StatusOr<SchemaListing> ReadSchemaListing(const std::string& json) {
  simdjson::dom::parser parser;
  simdjson::dom::element answer;
  if (parser.parse(json).get(answer) != simdjson::SUCCESS) {
    return Internal("the server's schema is not JSON");
  }
  SchemaListing listing;
  for (const simdjson::dom::element entry : ListAt(answer, "schema")) {
    listing.predicates.push_back(PredicateIn(entry));
  }
  for (const simdjson::dom::element type : ListAt(answer, "types")) {
    listing.types.push_back({TextIn(type["name"]), NamesAt(type, "fields")});
  }
  return listing;
}

}  // namespace hopgraph::shell
