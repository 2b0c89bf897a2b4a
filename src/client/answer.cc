#include "client/answer.h"

#include <algorithm>
#include <array>

#include "hopgraph/error.h"
#include "term/literal.h"

namespace hopgraph::client {
namespace {

const Answer& Shaped(const Answer& answer, Answer::Shape shape, std::string_view what) {
  if (answer.shape != shape) Check(InvalidArgument("this request does not give {}", what));
  return answer;
}

const Answer& WithRows(const Answer& answer) {
  return Shaped(answer, Answer::Shape::kRows, "rows");
}

Term TermOf(const Value& value, TextArena& arena) {
  if (!value.bound()) return {};
  if (value.type() != Value::Type::kLiteral) return arena.Make(Kind::kName, value.text());
  return value.language().empty() ? MakeLiteral(value.text(), value.datatype(), arena)
                                  : arena.Make(Kind::kLangString, value.text(), value.language());
}

}  // namespace

void Check(const Status& status) {
  if (!status.ok()) throw Error(static_cast<Code>(status.code()), std::string(Message(status)));
}

sparql::Parameters TermsOf(const Parameters& parameters) {
  sparql::Parameters terms;
  for (const auto& [name, parameter] : parameters) {
    Column& column = terms[name];
    for (const Value& value : parameter.values()) column.Append(TermOf(value, column.arena()));
  }
  return terms;
}

Status AnswerSink::Boolean(bool value) {
  *answer_ = {.shape = Answer::Shape::kBoolean, .boolean = value};
  return OkStatus();
}

Status AnswerSink::BeginTable(std::span<const std::string> variables) {
  *answer_ = {Answer::Shape::kRows,
              {variables.begin(), variables.end()},
              std::vector<Column>(variables.size())};
  return OkStatus();
}

Status AnswerSink::Rows(std::span<const Column> columns, size_t count) {
  const std::lock_guard lock(mutex_);
  const auto answer = on_batch_ ? std::make_shared<Answer>(*answer_) : answer_;
  for (size_t i = 0; i < columns.size(); ++i) answer->columns[i].AppendCopies(columns[i]);
  answer->rows += count;
  return on_batch_ ? on_batch_(Result(answer)) : OkStatus();
}

Status AnswerSink::BeginGraph() {
  return BeginTable(std::array<std::string, 3>{"subject", "predicate", "object"});
}

Status AnswerSink::Statements(const Quads& quads) {
  return Rows(std::array{quads.subjects, quads.predicates, quads.objects}, quads.size());
}

Status AnswerSink::Json(std::string_view text) {
  answer_->shape = Answer::Shape::kJson;
  answer_->json += text;
  return OkStatus();
}

const std::vector<std::string>& Row::variables() const { return answer_->variables; }

Value Row::operator[](size_t column) const {
  if (column >= answer_->columns.size()) {
    Check(InvalidArgument("there is no column {} among {}", column, answer_->columns.size()));
  }
  const Term term = answer_->columns[column][index_];
  if (!term.bound()) return {};
  LexicalBuffer buffer;
  std::string text(Lexical(term, buffer));
  if (term.is_blank_name()) return {Value::Type::kBlankNode, std::move(text), "", ""};
  if (!term.is_literal()) return Value::Iri(std::move(text));
  return term.kind == Kind::kLangString
             ? Value::Tagged(std::move(text), std::string(term.text().annotation()))
             : Value::Typed(std::move(text), std::string(Datatype(term)));
}

Value Row::operator[](std::string_view variable) const {
  const auto found = std::ranges::find(variables(), variable);
  if (found == variables().end())
    Check(InvalidArgument("the result has no variable '{}'", variable));
  return (*this)[static_cast<size_t>(found - variables().begin())];
}

const std::vector<std::string>& Result::variables() const { return WithRows(*answer_).variables; }

size_t Result::size() const { return WithRows(*answer_).rows; }

Row Result::operator[](size_t index) const {
  if (index >= size()) Check(InvalidArgument("there is no row {} among {}", index, size()));
  return {answer_, index};
}

bool Result::boolean() const {
  return Shaped(*answer_, Answer::Shape::kBoolean, "a boolean").boolean;
}

std::string Result::json() const { return Shaped(*answer_, Answer::Shape::kJson, "JSON").json; }

}  // namespace hopgraph::client
