#include "fixture.h"

#include <algorithm>

#include "expr/signature.h"
#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

std::string_view TakeToken(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \n"), text.size()));
  size_t end = std::min<size_t>(1, text.size());
  if (!text.starts_with('(') && !text.starts_with(')')) {
    const size_t from = text.starts_with('\'') ? text.find('\'', 1) : 0;
    end = std::min(text.find_first_of(" \n)", from), text.size());
  }
  const std::string_view token = text.substr(0, end);
  text.remove_prefix(end);
  return token;
}

std::string Xsd(std::string_view name) { return std::string(xsd::kPrefix).append(name); }

Expression TakeExpression(std::string_view& text) {
  const std::string_view token = TakeToken(text);
  if (token.starts_with('?')) return Expression::Variable(token[1] - '0');
  if (token != "(") return Expression::Constant(ParseTerm(token));
  const std::string_view name = TakeToken(text);
  Expression call{.op = Op::kCall};
  while (!text.starts_with(')')) call.arguments.push_back(TakeExpression(text));
  text.remove_prefix(1);
  if (name.starts_with("dql:")) {
    call.constant = OwnedTerm(Kind::kString, "hopgraph-internal:" + std::string(name.substr(4)));
    return call;
  }
  if (name.starts_with("xsd:")) {
    call.constant = OwnedTerm(Kind::kString, Xsd(name.substr(4)));
    return call;
  }
  for (int op = 0; op < static_cast<int>(Op::kCall); ++op) {
    const expr::Signature& signature = expr::SignatureOf(static_cast<Op>(op));
    if (signature.name == name && call.arguments.size() >= signature.min_arguments) {
      call.op = signature.op;
      break;
    }
  }
  HG_CHECK(call.op != Op::kCall);
  if (call.op == Op::kIri) call.constant = OwnedTerm(Kind::kString, "http://base/dir/");
  return call;
}

Column Translate(const Column& terms, const Column& from, const Column& to) {
  Column translated;
  for (size_t row = 0; row < terms.size(); ++row) {
    Term term = terms[row];
    for (size_t i = 0; i < from.size(); ++i) term = from[i] == term ? to[i] : term;
    translated.AppendCopy(term);
  }
  return translated;
}

Column KnownIds() { return ParseColumn("#16 #17 #18"); }
Column KnownNames() { return ParseColumn("<a:known> _:b17 <" + Xsd("integer") + ">"); }

}  // namespace

OwnedTerm ParseTerm(std::string_view text) {
  if (text == "UNDEF") return {};
  if (text.starts_with('#')) return OwnedTerm(Term::Node(std::stoi(std::string(text.substr(1)))));
  if (text.starts_with('<')) return OwnedTerm::Name(text.substr(1, text.size() - 2));
  if (text.starts_with('_')) return OwnedTerm::Name(text);
  std::string datatype;
  if (text.starts_with('\'')) {
    const std::string_view suffix = text.substr(text.rfind('\'') + 1);
    text = text.substr(1, text.rfind('\'') - 1);
    if (suffix.starts_with('@')) return {Kind::kLangString, text, suffix.substr(1)};
    if (!suffix.empty()) datatype = Xsd(suffix.substr(2));
    if (suffix.starts_with("^^dql:"))
      datatype = "urn:hopgraph:type:" + std::string(suffix.substr(6));
  } else if (text == "true" || text == "false") {
    datatype = xsd::kBoolean;
  } else if (text.find('e') != std::string_view::npos) {
    datatype = xsd::kDouble;
    if (text.ends_with("e0")) text.remove_suffix(2);
  } else {
    datatype = text.find('.') != std::string_view::npos ? xsd::kDecimal : xsd::kInteger;
    if (text.ends_with(".0")) text.remove_suffix(2);
  }
  TextArena arena;
  return OwnedTerm(MakeLiteral(text, datatype, arena));
}

Expression ParseExpression(std::string_view text) { return TakeExpression(text); }

Column ParseColumn(std::string_view terms) {
  Column column;
  for (auto token = TakeToken(terms); !token.empty(); token = TakeToken(terms)) {
    column.AppendCopy(ParseTerm(token).get());
  }
  return column;
}

const Column& AwkwardTerms() {
  static const Column terms = ParseColumn(R"(
      UNDEF <a:b> <a:c> _:x true false '1'^^boolean
      0 1 -1 2 7 16777217 9007199254740992 9007199254740993 9223372036854775807
      -9223372036854775808 '1'^^long '-5'^^long '1'^^int '2147483647'^^int '01'^^integer '2'^^byte
      9223372036854775808 1000000000000000000000000000000000000000
      1000000000000000000000000000000000000001
      0.0 1.0 0.1 -2.5 0.000001 1.000001 9007199254.740993 9223372036854.775807 '1.50'^^decimal
      0.1000000000000000000001 0.333333333333333333
      0e0 -0e0 1e0 0.1e0 -2.5e0 9007199254740992e0 '1.0E39'^^double 1.0e00 'INF'^^double
      '-INF'^^double 'NaN'^^double '0.1'^^float '1'^^float '16777216'^^float 'NaN'^^float
      '2000-01-01T00:00:00Z'^^dateTime '1969-12-31T23:59:59.5Z'^^dateTime
      '2000-01-01T01:00:00+01:00'^^dateTime '2000-01-01T05:00:00'^^dateTime
      '2000-01-01T00:00:00.0000001Z'^^dateTime '2000-01-01'^^date '1999-12-31'^^date
      '2000-01-03'^^date '2000-01-01Z'^^date '-0044-03-15'^^date '12:00:00'^^time '2000'^^gYear
      'P1D'^^dayTimeDuration 'PT24H'^^duration 'P1M'^^duration '-P1Y'^^yearMonthDuration
      '' 'a' 'ab' 'é' 'a'@en 'a'@EN 'b'@en 'a'@fr 'x'^^integer 'x'^^other 'y'^^other)");
  return terms;
}

Batch BatchOf(std::vector<Column> columns) {
  Batch batch{.rows = columns.front().size()};
  for (Column& column : columns) batch.columns.push_back(Share(std::move(column)));
  return batch;
}

StatusOr<Column> FewNames::ToIds(RequestContext&, const Column& terms, NodeId) {
  ++calls;
  return Translate(terms, KnownNames(), KnownIds());
}

StatusOr<Column> FewNames::ToNames(RequestContext&, const Column& terms) {
  ++calls;
  return Translate(terms, KnownIds(), KnownNames());
}

StatusOr<Column> QueryTest::Evaluate(const Expression& expression, const Batch& batch) {
  HG_ASSIGN_OR_RETURN(const auto evaluator, Evaluator::Compile(expression, context_));
  return evaluator->Evaluate(batch);
}

void PrintTo(const Column& column, std::ostream* out) {
  for (size_t row = 0; row < column.size(); ++row) *out << ToString(column[row]) << ' ';
}

}  // namespace hopgraph
