// Whole requests: mutations and upsert blocks, in RDF and in JSON.
#include <utility>

#include "base/text.h"
#include "dql/edge_builder.h"
#include "dql/json_edges.h"
#include "dql/parser.h"
#include "dql/query_parser.h"
#include "dql/request_start.h"
#include "dql/size_limits.h"

namespace hopgraph::dql {
namespace {

// { set {...} delete {...} }
void ReadMutationBody(Scanner& in, Mutation& mutation) {
  in.Expect('{');
  while (in.Until('}')) {
    const bool is_set = in.TakeKeyword("set");
    if (!is_set && !in.TakeKeyword("delete")) in.FailExpecting("set or delete");
    in.Expect('{');
    ReadRdfEdges(in, is_set ? Action::kSet : Action::kErase,
                 is_set ? mutation.set : mutation.erase);
    in.Expect('}');
  }
}

void ReadUpsert(QueryInput& in, const Parameters& parameters, Request& request) {
  const Place start = in.place();
  QueryReader query(in, parameters);
  bool has_query = false;
  in.Expect('{');
  while (in.Until('}')) {
    const std::string_view word = in.PeekWord();
    if (word == "query" || word == "fragment") {
      if (word == "query" && std::exchange(has_query, true)) in.Fail("an upsert has one query");
      query.ReadDefinition();
    } else if (in.TakeKeyword("mutation")) {
      in.Charge(sizeof(Mutation));
      Mutation& mutation = request.mutations.emplace_back();
      if (in.Peek() == '@') mutation.condition = ReadIf(in);
      ReadMutationBody(in, mutation);
    } else {
      in.FailExpecting("query, fragment or mutation");
    }
  }
  if (!has_query || request.mutations.empty()) {
    in.FailAt(start, "an upsert needs a query and at least one mutation");
  }
  request.query = std::move(query).Finish();
}

// The member, unless it is absent or null.
const JsonValue* Given(const JsonValue& object, std::string_view key) {
  const JsonValue* member = object.Find(key);
  return member == nullptr || member->type == JsonValue::Type::kNull ? nullptr : member;
}

// Empty if the member is not given.
StatusOr<std::string_view> StringMember(const JsonTree& tree, const JsonValue& object,
                                        std::string_view key) {
  const JsonValue* member = Given(object, key);
  if (member == nullptr) return std::string_view();
  if (member->type == JsonValue::Type::kString) return member->text;
  return tree.ErrorAt(*member, fmt::format("\"{}\" is a string", key));
}

// Adds nothing for an object without "set" and "delete".
Status ReadJsonMutation(const JsonTree& tree, const JsonValue& object, uint64_t& next_blank,
                        Request& request) {
  if (object.type != JsonValue::Type::kObject) return tree.ErrorAt(object, "expected an object");
  const JsonValue* set = Given(object, "set");
  const JsonValue* erase = Given(object, "delete");
  if (set == nullptr && erase == nullptr) return OkStatus();
  if (request.mutations.size() == kMaxQueryBytes / sizeof(Mutation)) {
    return tree.ErrorAt(object, fmt::format("a request has more mutations than the limit of {}",
                                            request.mutations.size()));
  }
  Mutation& mutation = request.mutations.emplace_back();
  HG_ASSIGN_OR_RETURN(const std::string_view condition, StringMember(tree, object, "cond"));
  if (!TrimSpace(condition).empty()) {
    StatusOr<Condition> parsed = ParseCondition(condition);
    HG_RETURN_IF_ERROR(WithContext(parsed.status(), "in \"cond\""));
    mutation.condition = *std::move(parsed);
  }
  if (erase != nullptr) {
    HG_RETURN_IF_ERROR(ReadJsonEdges(tree, *erase, Action::kErase, mutation.erase, next_blank));
  }
  return set == nullptr ? OkStatus()
                        : ReadJsonEdges(tree, *set, Action::kSet, mutation.set, next_blank);
}

}  // namespace

StatusOr<Request> ParseRdfRequest(std::string_view text, const Parameters& parameters) {
  QueryInput in(text);
  Request request;
  if (in.TakeKeyword("upsert")) {
    ReadUpsert(in, parameters, request);
  } else {
    if (in.Peek() != '{') in.FailExpecting("'{' or upsert");
    ReadMutationBody(in, request.mutations.emplace_back());
  }
  in.ExpectEnd();
  HG_RETURN_IF_ERROR(in.status());
  return request;
}

StatusOr<Request> ParseJsonRequest(std::string_view text) {
  JsonTree tree;
  HG_RETURN_IF_ERROR(tree.Parse(text));
  const JsonValue& root = tree.root();
  Request request;
  uint64_t next_blank = 0;
  HG_RETURN_IF_ERROR(ReadJsonMutation(tree, root, next_blank, request));
  if (const JsonValue* mutations = Given(root, "mutations")) {
    if (mutations->type != JsonValue::Type::kArray) {
      return tree.ErrorAt(*mutations, "\"mutations\" is an array");
    }
    for (const JsonValue& item : *mutations) {
      HG_RETURN_IF_ERROR(ReadJsonMutation(tree, item, next_blank, request));
    }
  }
  HG_ASSIGN_OR_RETURN(const std::string_view query, StringMember(tree, root, "query"));
  if (query.empty() && request.mutations.empty()) {
    return tree.ErrorAt(root, R"(expected "set", "delete" or "mutations")");
  }
  StatusOr<Document> document = ParseQuery(query, {});
  HG_RETURN_IF_ERROR(WithContext(document.status(), "in \"query\""));
  request.query = *std::move(document);
  return request;
}

StatusOr<Request> ParseAnyRequest(std::string_view text, const Parameters& parameters) {
  if (StartsAsMutation(text)) return ParseRdfRequest(text, parameters);
  HG_ASSIGN_OR_RETURN(Document document, ParseQuery(text, parameters));
  return Request{.query = std::move(document)};
}

}  // namespace hopgraph::dql
