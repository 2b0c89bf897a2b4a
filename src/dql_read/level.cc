#include "dql_read/level.h"

namespace hopgraph::dql {

std::string NameOf(const Attribute& attribute) {
  std::string name = attribute.reverse ? "~" + attribute.name : attribute.name;
  char separator = '@';
  for (const std::string& language : attribute.languages) {
    if (language == "*") break;
    name += std::exchange(separator, ':');
    name += language;
  }
  return name;
}

std::string KeyOf(const Field& field) {
  if (!field.alias.empty()) return field.alias;
  switch (field.type) {
    case Field::Type::kUid:
      return "uid";
    case Field::Type::kCountUid:
      return "count";
    case Field::Type::kCount:
      return fmt::format("count({})", NameOf({field.attribute.name, field.attribute.reverse}));
    case Field::Type::kValue:
      return fmt::format("val({})", field.source_variable);
    case Field::Type::kMath:
      return fmt::format("val({})", field.variable);
    case Field::Type::kCheckPassword:
      return fmt::format("checkpwd({})", field.attribute.name);
    case Field::Type::kAggregate:
      if (field.source_variable.empty()) {
        return fmt::format("{}({})", field.aggregate, field.attribute.name);
      }
      return fmt::format("{}(val({}))", field.aggregate, field.source_variable);
    default:
      return NameOf(field.attribute);
  }
}

}  // namespace hopgraph::dql
