#include "exec/cutoff.h"

#include "exec/batch_ops.h"

namespace hopgraph {

OwnedTerm Cutoff::value() const {
  const std::lock_guard lock(mutex_);
  return value_;
}

void Cutoff::Set(Term value) {
  // The two zeros tie, though storage tells them apart.
  if (value.kind == Kind::kDouble && value.double_value() == 0) {
    value = Term::Double(key_.descending ? -0.0 : 0.0);
  }
  const std::lock_guard lock(mutex_);
  value_ = OwnedTerm(value);
}

Selection Cutoff::Contenders(const Column& keys) const {
  const OwnedTerm owned = value();
  const Term cutoff = owned.get();
  if (!cutoff.bound()) return RowRange(0, keys.size());
  const auto select = [&](auto is_worse) {
    Selection rows(keys.size());
    size_t count = 0;
    for (uint32_t row = 0; row < keys.size(); ++row) {
      rows[count] = row;
      count += is_worse(row) ? 0 : 1;
    }
    rows.resize(count);
    return rows;
  };
  if (keys.Is(cutoff.kind) && !HasText(cutoff.kind)) {
    const uint64_t flip = key_.descending ? UINT64_MAX : 0;
    const uint64_t* payloads = keys.payloads().data();
    return select([&](uint32_t row) { return (payloads[row] ^ flip) > (cutoff.payload ^ flip); });
  }
  // An unbound key stays in, since a later step may yet bind it.
  return select([&](uint32_t row) {
    const Term key = keys[row];
    return key.kind == cutoff.kind && Suits(key) && (key_.descending ? key < cutoff : key > cutoff);
  });
}

BlockRange Cutoff::WorseBlocks(const ListReader& index) const {
  const OwnedTerm owned = value();
  const Term cutoff = owned.get();
  if (!cutoff.bound()) return {};
  // No UTF-8 text has the byte 0xff.
  const OwnedTerm worst = HasText(cutoff.kind)
                              ? OwnedTerm(cutoff.kind, key_.descending ? "" : "\xff")
                              : OwnedTerm({cutoff.kind, key_.descending ? 0 : UINT64_MAX});
  // The blocks at these two places may also hold ties, and other kinds.
  const BlockRange at_cutoff = index.BlocksBetween(cutoff, cutoff);
  const BlockRange at_worst = index.BlocksBetween(worst.get(), worst.get());
  return key_.descending ? BlockRange{at_worst.end, at_cutoff.begin}
                         : BlockRange{at_cutoff.end, at_worst.begin};
}

}  // namespace hopgraph
