// What the parts of the query parser share: the text, the $parameters and the limit on size.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "dql/parser.h"
#include "dql/query.h"
#include "dql/scanner.h"

namespace hopgraph::dql {

class QueryInput : public Scanner {
 public:
  enum class ParameterType : uint8_t { kString, kInt, kFloat, kBool, kVector };

  struct Parameter {
    ParameterType type = ParameterType::kString;
    std::string value;  // Empty if it has neither a value nor a default.
  };

  using Scanner::Scanner;

  // Reads `($name: type = default, ...)` and binds each name to its value in `given`.
  void DeclareParameters(const Parameters& given);
  // At its "$".
  const Parameter& ReadParameter();
  // A quoted string, a bare word or number, or the value of a parameter.
  std::string ReadValue(std::string_view what);
  std::string ReadVariable();
  // The rest of `val(x)` or `len(x)`, after the "(".
  std::string ReadVariableAndClose();
  Attribute ReadAttribute();
  // The rest of an attribute whose name has been read.
  Attribute FinishAttribute(std::string_view name);

  // Counts memory that the parsed query will take.
  void Charge(size_t bytes);
  size_t charged() const { return charged_; }

 private:
  void DeclareParameter(const Parameters& given);
  bool AtLanguages();

  std::map<std::string, Parameter, std::less<>> parameters_;
  size_t charged_ = 0;
};

// Where a function stands, which decides what it may be.
enum class FunctionUse : uint8_t { kRoot, kFilter, kFacetFilter };

Function ReadFunction(QueryInput& in, FunctionUse use);
// Functions joined by and, or and not.
Condition ReadCondition(QueryInput& in, FunctionUse use);
// "@if(...)".
Condition ReadIf(QueryInput& in);
// The inside of math(...).
Math ReadMath(QueryInput& in);
// Any run of arguments in parentheses and directives, after a block's or a field's name.
void ReadModifiers(QueryInput& in, Field& field);

}  // namespace hopgraph::dql
