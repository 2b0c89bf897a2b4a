#include "expr/wide_sum.h"

#include <cmath>
#include <string>

#include "index/vector.h"
#include "term/literal.h"
#include "term/value_type.h"

namespace hopgraph::expr {

bool WideSum::Takes(Term value) {
  return value.kind == Kind::kTyped && (value.text().annotation() == datatype::kVector ||
                                        value.text().annotation() == datatype::kBigFloat);
}

void WideSum::Add(Term value, uint64_t weight) {
  WideSum one;
  if (value.text().annotation() == datatype::kVector) {
    std::vector<float> parts;
    one.failed_ = !ReadVector(value, parts);
    one.vectors_ = weight;
    one.vector_.assign(parts.begin(), parts.end());
    for (double& part : one.vector_) part *= static_cast<double>(weight);
  } else {
    one.big_ = BigFloat::Parse(value.text().value());
    one.failed_ = !one.big_;
    if (one.big_ && weight != 1) one.big_ = *one.big_ * BigFloat(weight);
  }
  Add(one);
}

void WideSum::Add(const WideSum& other) {
  failed_ |= other.failed_;
  if (other.big_) big_ = big_ ? *big_ + *other.big_ : *other.big_;
  if (other.vectors_ == 0) return;
  if (vectors_ == 0) vector_.resize(other.vector_.size());
  vectors_ += other.vectors_;
  failed_ |= vector_.size() != other.vector_.size();
  for (size_t i = 0; !failed_ && i < vector_.size(); ++i) vector_[i] += other.vector_[i];
}

Term WideSum::Result(const Number& rest, uint64_t count, bool mean, TextArena& arena) const {
  if (failed_) return {};
  const uint64_t divisor = mean ? count : 1;
  if (vectors_ == 0 && big_) {
    LexicalBuffer buffer;
    const std::optional<BigFloat> others = BigFloat::Parse(Lexical(ToTerm(rest, arena), buffer));
    const auto text = others ? ((*big_ + *others) / BigFloat(divisor)).Text() : std::nullopt;
    return text ? arena.Make(Kind::kTyped, *text, datatype::kBigFloat) : Term{};
  }
  if (vectors_ != count) return {};
  std::vector<float> parts;
  for (const double sum : vector_) {
    parts.push_back(static_cast<float>(sum / static_cast<double>(divisor)));
    if (!std::isfinite(parts.back())) return {};
  }
  return arena.Make(Kind::kTyped, FormatVector(parts), datatype::kVector);
}

}  // namespace hopgraph::expr
