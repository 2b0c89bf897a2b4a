#include "analytics/arguments.h"

#include "analytics/library.h"
#include "expr/value.h"
#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph::analytics {
namespace {

StatusOr<Argument> NumberArgument(const Parameter& parameter, Term term) {
  const expr::Value value(term);
  const expr::Number* number = value.number();
  const bool wants_integer = parameter.type == Parameter::Type::kInteger;
  if (number != nullptr) {
    const Argument argument{expr::ToDouble(*number), true,
                            number->type == expr::NumberType::kInteger};
    if (argument.value >= parameter.least && argument.value <= parameter.most &&
        (argument.is_integer || !wants_integer)) {
      return argument;
    }
  }
  LexicalBuffer buffer;
  return InvalidArgument("'{}' must be {} from {} to {}, not {}", parameter.name,
                         wants_integer ? "an integer" : "a number", parameter.least, parameter.most,
                         term.is_literal() ? fmt::format("'{}'", Lexical(term, buffer)) : "an IRI");
}

StatusOr<size_t> SeedSetOf(const Algorithm& algorithm, const Parameter& parameter) {
  const auto set = std::ranges::find_if(algorithm.seeds, [&](const SeedSet& seeds) {
    return parameter.name == seeds.name || parameter.name == seeds.name + "_marker";
  });
  if (set == algorithm.seeds.end()) return Internal("'{}' names no seed set", parameter.name);
  return set - algorithm.seeds.begin();
}

}  // namespace

StatusOr<Arguments> BindArguments(const Algorithm& algorithm, std::span<const OwnedTerm> given) {
  using Type = Parameter::Type;
  const std::vector<Parameter>& parameters = algorithm.parameters;
  if (given.size() > parameters.size()) {
    return InvalidArgument("it takes at most {} arguments, not {}", parameters.size(),
                           given.size());
  }
  std::vector<OwnedTerm> markers;
  for (const SeedSet& seeds : algorithm.seeds) markers.push_back(OwnedTerm::Name(seeds.marker));
  markers.push_back(OwnedTerm::Name(kVertexMarker));
  markers.push_back(OwnedTerm::Name(rdf::kType));

  Arguments arguments;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    Argument& number = arguments.numbers.emplace_back(
        Argument{.value = parameter.fallback, .is_integer = parameter.type == Type::kInteger});
    if (i >= given.size() || !given[i].get().bound()) continue;
    if (parameter.type == Type::kInteger || parameter.type == Type::kNumber) {
      HG_ASSIGN_OR_RETURN(number, NumberArgument(parameter, given[i].get()));
    } else if (parameter.type != Type::kSeed && given[i].get().is_literal()) {
      return InvalidArgument("'{}' must be an IRI", parameter.name);
    } else if (parameter.type == Type::kMarkerPredicate) {
      markers.back() = given[i];
    } else {
      HG_ASSIGN_OR_RETURN(const size_t set, SeedSetOf(algorithm, parameter));
      if (parameter.type == Type::kMarker) markers[set] = given[i];
      if (parameter.type == Type::kSeed) arguments.seeds.push_back({set, given[i]});
    }
  }
  for (const OwnedTerm& marker : markers) arguments.markers.AppendCopy(marker.get());
  return arguments;
}

}  // namespace hopgraph::analytics
