// A DQL query as plain data, with its fragments expanded and its $parameters filled in.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "dql/place.h"

namespace hopgraph::dql {

// A predicate as a query names it: `~friend`, `name@en:pl:.` or `name@*`.
struct Attribute {
  std::string name;  // Without "~" or angle brackets.
  bool reverse = false;
  std::vector<std::string> languages;  // As written; "." and "*" are entries too.
};

// What a function tests, a sort goes by or an aggregate reads.
struct Source {
  enum class Type : uint8_t { kNone, kAttribute, kCount, kValue, kLength };

  Type type = Type::kNone;
  Attribute attribute;   // Of `name` and `count(name)`.
  std::string variable;  // Of `val(x)` and `len(x)`.
};

struct Argument {
  enum class Type : uint8_t {
    kText,      // A string, unescaped, or a bare word or number as written.
    kRegex,     // /text/flags, as an RE2 pattern with the flags in it.
    kValue,     // val(text).
    kVariable,  // uid(text), or a bare variable inside uid().
  };

  Type type = Type::kText;
  std::string text;
};

// A list argument is spread over `arguments`, except coordinates and vectors, which stay one kText
// in JSON. type(T) and uid(...) have no source; in a facet filter, the source's name is the key.
struct Function {
  std::string name;  // In lower case, and one that DQL has.
  Source source;
  std::vector<Argument> arguments;
  std::vector<std::pair<std::string, std::string>> options;  // Such as `ef: 64` of similar_to.
  Place place;
};

struct Condition {
  enum class Type : uint8_t { kFunction, kAnd, kOr, kNot };

  Type type = Type::kFunction;
  Function function;
  std::vector<Condition> parts;
};

struct Math {
  enum class Type : uint8_t { kOperator, kVariable, kInteger, kFloat, kString, kVector };

  Type type = Type::kOperator;
  std::string text;  // An operator of function::kMath, a variable's name, or the constant.
  std::vector<Math> operands;
};

struct Order {
  Source source;
  bool descending = false;
};

struct FacetRequest {
  std::string key;
  std::string alias;
  std::string variable;
  std::optional<bool> descending;  // Set if edges are sorted by it.
};

struct GroupKey {
  Attribute attribute;
  std::string alias;
};

struct Recurse {
  std::optional<uint64_t> depth;
  bool loop = false;
};

struct ShortestPath {
  Argument from;
  Argument to;
  uint64_t paths = 1;
  std::optional<uint64_t> depth;
  std::optional<double> min_weight;
  std::optional<double> max_weight;
};

// A block of the query, or anything between braces.
struct Field {
  enum class Type : uint8_t {
    kBlock,          // name(func: ...), or name() without a function. The name is the alias.
    kShortest,       // shortest(from: ..., to: ...).
    kAttribute,      // A predicate.
    kUid,            // uid.
    kCount,          // count(attribute), which may have a filter and paging.
    kCountUid,       // count(uid).
    kValue,          // val(source_variable).
    kAggregate,      // min, max, sum or avg, of val(source_variable) or, in a group, an attribute.
    kMath,           // math(...).
    kExpand,         // expand(_all_), expand(Type, ...) or expand(val(source_variable)).
    kCheckPassword,  // checkpwd(attribute, "password").
  };

  Type type = Type::kAttribute;
  Place place;
  std::string alias;
  std::string variable;  // Of `variable as ...`.
  Attribute attribute;
  std::string source_variable;
  std::string aggregate;
  std::string password;
  std::vector<std::string> expanded_types;  // Empty for _all_.
  std::optional<Function> root;
  std::optional<Math> math;
  std::optional<ShortestPath> shortest;

  std::optional<Condition> filter;
  std::vector<Order> order;
  std::optional<int64_t> first;
  int64_t offset = 0;
  std::optional<NodeId> after;
  std::optional<uint64_t> random;

  bool all_facets = false;  // A bare @facets.
  std::vector<FacetRequest> facets;
  std::optional<Condition> facet_filter;

  std::optional<std::vector<std::string>> cascade;  // Empty for every field.
  std::optional<std::vector<GroupKey>> group_by;
  std::optional<Recurse> recurse;
  bool normalize = false;
  bool ignore_reflex = false;
  bool has_braces = false;
  std::vector<Field> children;
};

struct SchemaQuery {
  std::vector<std::string> predicates;
  std::vector<std::string> types;
  std::vector<std::string> fields;
};

// Either blocks or a schema query; an empty request has neither.
struct Document {
  std::vector<Field> blocks;
  std::optional<SchemaQuery> schema;
};

}  // namespace hopgraph::dql
