#include "sparql/path_parser.h"

#include <algorithm>

namespace hopgraph::sparql {
namespace {

Path Wrap(Path::Type type, Path part) {
  Path path{.type = type};
  path.parts.push_back(std::move(part));
  return path;
}

OwnedTerm ReadLink(TermReader& in) {
  if (!in.AtIri() && !in.AtTypeKeyword()) in.FailExpecting("a predicate");
  in.Charge(4 * sizeof(Path));  // With the inverse, repetition and list that may hold it.
  return OwnedTerm(in.ReadPredicate());
}

// After the '!'.
Path ParseNegatedSet(TermReader& in) {
  Path forwards{.type = Path::Type::kNegatedSet};
  Path backwards = forwards;
  const bool is_list = in.Accept("(");
  if (!is_list || !in.At(")")) {
    do {
      Path& direction = in.Accept("^") ? backwards : forwards;
      direction.predicates.push_back(ReadLink(in));
    } while (is_list && in.Accept("|"));
  }
  if (is_list) in.Expect(")");
  if (backwards.predicates.empty()) return forwards;
  backwards = Wrap(Path::Type::kInverse, std::move(backwards));
  if (forwards.predicates.empty()) return backwards;
  return {.type = Path::Type::kAlternative, .parts = {std::move(forwards), std::move(backwards)}};
}

Path ParsePrimary(TermReader& in) {
  if (in.Accept("!")) return ParseNegatedSet(in);
  if (!in.Accept("(")) return {.predicates = {ReadLink(in)}};
  const TermReader::Nested nested(in);
  Path path = ParsePath(in);
  in.Expect(")");
  return path;
}

Path ParseStep(TermReader& in) {
  const bool inverse = in.Accept("^");
  Path path = ParsePrimary(in);
  if (in.Accept("?")) {
    path = Wrap(Path::Type::kZeroOrOne, std::move(path));
  } else if (in.Accept("*")) {
    path = Wrap(Path::Type::kZeroOrMore, std::move(path));
  } else if (in.Accept("+")) {
    path = Wrap(Path::Type::kOneOrMore, std::move(path));
  }
  return inverse ? Wrap(Path::Type::kInverse, std::move(path)) : std::move(path);
}

Path ParseList(TermReader& in, Path::Type type, std::string_view separator,
               Path (*parse_part)(TermReader&)) {
  Path path = parse_part(in);
  if (!in.At(separator)) return path;
  path = Wrap(type, std::move(path));
  while (in.Accept(separator)) path.parts.push_back(parse_part(in));
  return path;
}

Path ParseSequence(TermReader& in) { return ParseList(in, Path::Type::kSequence, "/", ParseStep); }

}  // namespace

Path ParsePath(TermReader& in) {
  return ParseList(in, Path::Type::kAlternative, "|", ParseSequence);
}

size_t CountSteps(const Path& path) {
  size_t steps = path.predicates.size();
  for (const Path& part : path.parts) steps += CountSteps(part);
  return std::max<size_t>(steps, 1);
}

}  // namespace hopgraph::sparql
