#include "dql/query_parser.h"

#include <absl/strings/ascii.h>

#include <utility>

#include "dql/size_limits.h"

namespace hopgraph::dql {
namespace {

// Until it is expanded, `...name` is a kBlock among fields, with the fragment's name as its alias.
bool IsSpread(const Field& field) { return field.type == Field::Type::kBlock; }

// True at "(first:", which makes the name before it a predicate even if it is `count` or `min`.
bool AtPagingArguments(QueryInput& in) {
  const Scanner::Mark start = in.mark();
  const bool found = in.Take('(') && !in.PeekWord().empty() && in.PeekPastWord() == ':';
  in.Rewind(start);
  return found;
}

void ReadNames(QueryInput& in, std::vector<std::string>& names) {
  const bool is_list = in.Take('[');
  while (!is_list || in.Until(']')) {
    names.push_back(in.ReadValue("a name"));
    in.Charge(sizeof(std::string));
    if (!is_list) return;
    in.Separator(']');
  }
}

}  // namespace

void QueryReader::ReadDefinition() {
  if (in_.TakeKeyword("fragment")) {
    ReadFragment();
  } else if (in_.TakeKeyword("schema")) {
    ReadSchemaQuery();
  } else if (in_.TakeKeyword("query")) {
    in_.Advance(in_.PeekWord().size());
    if (in_.Peek() == '(') in_.DeclareParameters(parameters_);
    ReadBlocks();
  } else if (in_.Peek() == '{') {
    ReadBlocks();
  } else {
    in_.FailExpecting("'{', query, schema or fragment");
  }
  in_.Take(',');
  if (document_.schema && !document_.blocks.empty()) {
    in_.FailAt(document_.blocks[0].place, "a schema query cannot have other blocks beside it");
  }
}

void QueryReader::ReadBlocks() {
  in_.Expect('{');
  while (in_.Until('}')) {
    const Scanner::Mark start = in_.mark();
    const bool is_schema =
        in_.TakeKeyword("schema") &&
        (in_.Peek() == '{' || (in_.Take('(') && (in_.PeekWord().starts_with("pred") ||
                                                 in_.PeekWord().starts_with("type"))));
    in_.Rewind(start);
    if (is_schema) {
      in_.TakeKeyword("schema");
      ReadSchemaQuery();
    } else {
      ReadBlock();
    }
    in_.Take(',');
  }
}

void QueryReader::ReadBlock() {
  Field& block = document_.blocks.emplace_back();
  block.type = Field::Type::kBlock;
  block.place = in_.place();
  block.alias = in_.Name("a block's name");
  if (in_.TakeKeyword("as")) {
    block.variable = std::exchange(block.alias, std::string(in_.Name("a block's name")));
  }
  in_.Charge(sizeof(Field) + block.alias.size());
  if (block.alias == "shortest") {
    block.type = Field::Type::kShortest;
    block.shortest.emplace();
  }
  if (in_.Peek() != '(') in_.FailExpecting("'(', as in name(func: ...)");
  ReadBody(block);
}

void QueryReader::ReadSchemaQuery() {
  if (document_.schema) in_.Fail("a request has at most one schema query");
  SchemaQuery& schema = document_.schema.emplace();
  if (in_.Take('(')) {
    while (in_.Until(')')) {
      const bool predicates = in_.TakeKeyword("pred") || in_.TakeKeyword("preds");
      if (!predicates && !in_.TakeKeyword("type") && !in_.TakeKeyword("types")) {
        in_.FailExpecting("pred or type");
      }
      in_.Expect(':');
      ReadNames(in_, predicates ? schema.predicates : schema.types);
      in_.Separator(')');
    }
  }
  in_.Expect('{');
  while (in_.Until('}')) {
    schema.fields.emplace_back(in_.Word("a field such as type or index"));
    in_.Charge(sizeof(std::string));
    in_.Take(',');
  }
}

void QueryReader::ReadFragment() {
  // Of two fragments with one name, the last counts.
  Fragment& fragment = fragments_[std::string(in_.Word("a fragment's name"))] = {};
  in_.Charge(sizeof(Field));
  const size_t before = in_.charged();
  ReadFields(fragment.fields);
  fragment.bytes = in_.charged() - before;
}

void QueryReader::ReadFields(std::vector<Field>& fields) {
  const Scanner::Level level(in_);
  in_.Expect('{');
  while (in_.Until('}')) {
    ReadField(fields.emplace_back());
    in_.Take(',');
  }
}

void QueryReader::ReadField(Field& field) {
  field.place = in_.place();
  if (in_.Take("...")) {
    field.type = Field::Type::kBlock;
    field.alias = in_.Word("a fragment's name");
    in_.Charge(sizeof(Field) + field.alias.size());
    has_spreads_ = true;
    return;
  }
  bool bracketed = false;
  const std::string name = ReadLabels(field, bracketed);
  in_.Charge(sizeof(Field) + field.alias.size() + field.variable.size());
  const bool may_be_call = !bracketed && in_.Peek() == '(' && !AtPagingArguments(in_);
  if (!may_be_call || !ReadCall(absl::AsciiStrToLower(name), field)) {
    if (name == "uid") {
      field.type = Field::Type::kUid;
    } else {
      field.attribute = in_.FinishAttribute(name);
    }
  }
  ReadBody(field);
}

std::string QueryReader::ReadLabels(Field& field, bool& bracketed) {
  while (true) {
    bracketed = in_.Peek() == '<';
    std::string name(in_.Name("a predicate or '}'"));
    if (field.alias.empty() && in_.Take(':')) {
      field.alias = std::move(name);
    } else if (field.variable.empty() && in_.TakeKeyword("as")) {
      field.variable = std::move(name);
    } else {
      return name;
    }
  }
}

bool QueryReader::ReadCall(std::string_view name, Field& field) {
  const Scanner::Mark start = in_.mark();
  in_.Expect('(');
  if (name == "count") {
    ReadCount(field);
  } else if (name == "val") {
    field.type = Field::Type::kValue;
    field.source_variable = in_.ReadVariable();
  } else if (name == "min" || name == "max" || name == "sum" || name == "avg") {
    field.type = Field::Type::kAggregate;
    field.aggregate = name;
    if (in_.TakeCall("val")) {
      field.source_variable = in_.ReadVariableAndClose();
    } else {
      field.attribute = in_.ReadAttribute();
    }
  } else if (name == "math") {
    field.type = Field::Type::kMath;
    field.math = ReadMath(in_);
  } else if (name == "expand") {
    ReadExpand(field);
  } else if (name == "checkpwd") {
    field.type = Field::Type::kCheckPassword;
    field.attribute = in_.ReadAttribute();
    in_.Expect(',');
    field.password = in_.ReadValue("a password");
  } else {
    in_.Rewind(start);
    return false;
  }
  in_.Expect(')');
  return true;
}

void QueryReader::ReadCount(Field& field) {
  if (in_.PeekWord() == "val" && in_.PeekPastWord() == '(') {
    in_.Fail("count takes a predicate or uid, not a variable");
  }
  field.attribute = in_.ReadAttribute();
  field.type = Field::Type::kCount;
  if (field.attribute.name == "uid" && !field.attribute.reverse) {
    field.type = Field::Type::kCountUid;
    field.attribute = {};
  }
  ReadModifiers(in_, field);
}

void QueryReader::ReadExpand(Field& field) {
  field.type = Field::Type::kExpand;
  if (in_.TakeCall("val")) {
    field.source_variable = in_.ReadVariableAndClose();
  } else if (!in_.TakeKeyword("_all_")) {
    do {
      field.expanded_types.push_back(in_.ReadValue("_all_ or a type"));
      in_.Charge(sizeof(std::string));
    } while (in_.Take(','));
  }
}

void QueryReader::ReadBody(Field& field) {
  ReadModifiers(in_, field);
  field.has_braces = in_.Peek() == '{';
  if (field.has_braces) ReadFields(field.children);
}

void QueryReader::Expand(std::vector<Field> fields, std::vector<Field>& out, size_t depth) {
  if (depth > kMaxDepth && !fields.empty()) in_.FailTooDeep();
  for (Field& field : fields) {
    if (!in_.ok()) return;
    if (!IsSpread(field)) {
      Expand(std::exchange(field.children, {}), field.children, depth + 1);
      out.push_back(std::move(field));
      continue;
    }
    const auto entry = fragments_.find(field.alias);
    if (entry == fragments_.end() || entry->second.expanding) {
      in_.FailAt(field.place,
                 fmt::format("the fragment {} {}", Excerpt(field.alias),
                             entry == fragments_.end() ? "is not defined" : "includes itself"));
      return;
    }
    Fragment& fragment = entry->second;
    in_.Charge(fragment.bytes);
    fragment.expanding = true;
    Expand(fragment.fields, out, depth + 1);
    fragment.expanding = false;
  }
}

Document QueryReader::Finish() && {
  if (has_spreads_) {
    for (Field& block : document_.blocks)
      Expand(std::exchange(block.children, {}), block.children, 1);
  }
  return std::move(document_);
}

StatusOr<Document> ParseQuery(std::string_view text, const Parameters& parameters) {
  QueryInput in(text);
  QueryReader reader(in, parameters);
  while (!in.AtEnd()) reader.ReadDefinition();
  Document document = std::move(reader).Finish();
  HG_RETURN_IF_ERROR(in.status());
  return document;
}

}  // namespace hopgraph::dql
