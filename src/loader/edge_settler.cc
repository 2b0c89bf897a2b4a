#include "loader/edge_settler.h"

#include <algorithm>
#include <utility>

#include "base/bytes.h"
#include "catalog/write_rules.h"

namespace hopgraph::loader {
namespace {

constexpr size_t kOrderBytes = sizeof(uint64_t);

uint64_t OrderOf(Term mark) {
  return mark.kind == Kind::kString ? ByteReader(mark.text().value()).BigEndian()
                                    : static_cast<uint64_t>(mark.signed_value());
}

}  // namespace

Term MarkOf(uint64_t order, Term facets, TextArena& arena) {
  if (!facets.bound()) return Term::Integer(static_cast<int64_t>(order));
  thread_local std::string mark;
  PutBigEndian(mark.erase(), order);
  return arena.Make(Kind::kString, mark.append(facets.text().value()));
}

void EdgeSettler::Release(Settled& settled) {
  if (leaders_.size() > 1) std::ranges::sort(leaders_, {}, &Leader::entry);
  for (const Leader& leader : leaders_) {
    const auto& [subject, object, mark] = leader.entry;
    settled.edges.Append({subject, object});
    if (mark.kind != Kind::kString) continue;
    settled.facets.Append(
        {subject, object, working_.Make(Kind::kString, mark.text().value().substr(kOrderBytes))});
  }
  leaders_.clear();
}

EdgeSettler::Settled EdgeSettler::Add(const Entries& marked) {
  working_ = std::exchange(carried_, {});
  Settled settled;
  for (size_t row = 0; row < marked.size(); ++row) {
    const Entry entry = marked[row];
    if (!leaders_.empty() && (leaders_[0].entry.key != entry.key ||
                              (single_ == nullptr && leaders_[0].entry.target != entry.target))) {
      Release(settled);
    }
    const bool tagged = single_ != nullptr && entry.target.kind == Kind::kLangString;
    const Term language = tagged ? ReplacedLanguage(*single_, entry.target, working_) : Term{};
    const auto rival = std::ranges::find(leaders_, language, &Leader::language);
    if (rival == leaders_.end()) {
      leaders_.push_back({entry, language});
    } else if (OrderOf(entry.extra) > OrderOf(rival->entry.extra)) {
      rival->entry = entry;
    }
  }
  for (Leader& leader : leaders_) {
    for (Term* term : {&leader.entry.target, &leader.entry.extra, &leader.language}) {
      *term = carried_.Copy(*term);
    }
  }
  return settled;
}

EdgeSettler::Settled EdgeSettler::Finish() {
  Settled settled;
  Release(settled);
  return settled;
}

}  // namespace hopgraph::loader
