#include "storage/outline.h"

#include <algorithm>

#include "term/column_codec.h"

namespace hopgraph::storage {
namespace {

// Cuts the text of `after` down to what tells it from `before`, so that a huge literal does not
// come to live in a directory.
OwnedTerm Separator(Term before, Term after) {
  if (!HasText(after.kind)) return OwnedTerm(after);
  if (before.kind != after.kind) return {after.kind, ""};
  const std::string_view value = after.text().value();
  const size_t shared = std::ranges::mismatch(value, before.text().value()).in1 - value.begin();
  return shared < value.size() ? OwnedTerm(after.kind, value.substr(0, shared + 1))
                               : OwnedTerm(after);
}

}  // namespace

Bound Bound::Between(const Entry& before, const Entry& after) {
  if (before.key != after.key) return {Separator(before.key, after.key), {}, {}};
  if (before.target != after.target) {
    return {OwnedTerm(after.key), Separator(before.target, after.target), {}};
  }
  return {OwnedTerm(after.key), OwnedTerm(after.target), Separator(before.extra, after.extra)};
}

size_t Outline::bytes() const {
  size_t total = summary.capacity();
  for (const Term term : {bound.key.get(), bound.target.get(), bound.extra.get()}) {
    total += TextBytes(term);
  }
  return total;
}

void EncodeOutline(const Outline& outline, std::string& out) {
  Column terms;
  const Entry bound = outline.bound.get();
  for (const Term term : {bound.key, bound.target, bound.extra}) {
    if (term.bound()) terms.Append(term);
  }
  EncodeColumn(terms, out);
  PutSized(out, outline.summary);
  const Additions& additions = outline.additions;
  for (const uint64_t number :
       {outline.entries, additions.count, additions.entries, additions.bytes}) {
    PutVarint(out, number);
  }
}

StatusOr<Outline> DecodeOutline(std::string_view bytes) {
  ByteReader in(bytes);
  HG_ASSIGN_OR_RETURN(const Column terms, DecodeColumn(in));
  const auto term = [&](size_t i) { return i < terms.size() ? OwnedTerm(terms[i]) : OwnedTerm(); };
  Outline outline{{term(0), term(1), term(2)},
                  std::string(in.Sized()),
                  in.Varint(),
                  {in.Varint(), in.Varint(), in.Varint()}};
  if (!in.ok()) return DataLoss("the outline of a block is cut short");
  return outline;
}

}  // namespace hopgraph::storage
