#include "coordinator/node_columns.h"

#include <absl/functional/function_ref.h>

#include <algorithm>

namespace hopgraph {
namespace {

using Translator = absl::FunctionRef<StatusOr<Column>(const Column&)>;

// Results repeat a node in runs, as a list does its subject. Each run is translated once.
void AppendRuns(const Column& column, Kind kind, Buffer<uint64_t>& runs) {
  const std::span<const uint64_t> payloads = column.payloads();
  uint64_t* next = runs.extend(payloads.size());
  uint64_t previous = 0;  // Neither an id nor a text.
  for (size_t row = 0; row < payloads.size(); ++row) {
    if (column.kind(row) != kind) continue;
    *next = payloads[row];
    next += payloads[row] != previous ? 1 : 0;
    previous = payloads[row];
  }
  runs.resize(next - runs.data());
}

// The inverse of AppendRuns, with the runs translated. `used` counts those that are spent.
Column ExpandRuns(const Column& column, Kind kind, const Column& runs, size_t& used) {
  const std::span<const uint64_t> payloads = column.payloads();
  Column expanded;
  uint64_t previous = 0;
  size_t count = used;
  if (column.uniform() && runs.uniform()) {
    uint64_t* out = expanded.Extend(runs.kind(0), payloads.size());
    const uint64_t* translated = runs.payloads().data();
    for (const uint64_t payload : payloads) {
      count += payload != previous ? 1 : 0;
      previous = payload;
      *out++ = translated[count - 1];
    }
  } else {
    expanded.Reserve(payloads.size());
    expanded.RetainOwnersOf(column);
    for (size_t row = 0; row < payloads.size(); ++row) {
      const Term term = column[row];
      if (term.kind == kind && std::exchange(previous, term.payload) != term.payload) ++count;
      expanded.Append(term.kind == kind ? runs[count - 1] : term);
    }
  }
  used = count;
  expanded.RetainOwnersOf(runs);
  return expanded;
}

// Replaces the terms of `kind` in all columns through one call of `translate`.
StatusOr<std::vector<Column>> Translate(std::span<const Column* const> columns, Kind kind,
                                        Translator translate) {
  const auto has_kind = [&](const Column* column) {
    return (column->kinds() & KindBit(kind)) != 0;
  };
  Buffer<uint64_t> payloads;
  for (const Column* column : columns) {
    if (has_kind(column)) AppendRuns(*column, kind, payloads);
  }
  Column runs(kind, std::move(payloads));
  if (!runs.empty()) {
    if (HasText(kind)) {
      for (const Column* column : columns) runs.RetainOwnersOf(*column);
    }
    HG_ASSIGN_OR_RETURN(runs, translate(runs));
  }
  std::vector<Column> translated;
  translated.reserve(columns.size());
  size_t used = 0;
  for (const Column* column : columns) {
    translated.push_back(has_kind(column) ? ExpandRuns(*column, kind, runs, used) : *column);
  }
  return translated;
}

StatusOr<Quads> Translate(const Quads& quads, Kind kind, Translator translate) {
  HG_ASSIGN_OR_RETURN(std::vector<Column> columns, Translate(ColumnsOf(quads), kind, translate));
  return Quads{std::move(columns[0]), std::move(columns[1]), std::move(columns[2]),
               std::move(columns[3])};
}

}  // namespace

StatusOr<std::vector<Column>> NameColumns(RequestContext& context, Names& names,
                                          std::span<const Column* const> columns) {
  return Translate(columns, Kind::kNode,
                   [&](const Column& ids) { return names.ToNames(context, ids); });
}

StatusOr<Quads> NameQuads(RequestContext& context, Names& names, const Quads& quads) {
  return Translate(quads, Kind::kNode,
                   [&](const Column& ids) { return names.ToNames(context, ids); });
}

StatusOr<Quads> LookUpQuads(RequestContext& context, Snapshot& snapshot, const Quads& quads) {
  return Translate(quads, Kind::kName, [&](const Column& terms) {
    return snapshot.names().ToIds(context, terms, snapshot.id_limit());
  });
}

StatusOr<Quads> BindQuads(RequestContext& context, Cluster& cluster, const Quads& quads) {
  return Translate(quads, Kind::kName,
                   [&](const Column& terms) { return cluster.Bind(context, terms); });
}

void KeepRows(const Selection& rows, Quads& quads) {
  if (rows.size() == quads.size()) return;
  for (Column* column : ColumnsOf(quads)) *column = column->Gather(rows);
}

void AppendQuads(const Quads& from, Quads& to) {
  const auto sources = ColumnsOf(from);
  const auto targets = ColumnsOf(to);
  for (size_t i = 0; i < sources.size(); ++i) {
    const Column& source = *sources[i];
    Column& target = *targets[i];
    if (source.uniform() && !HasText(source.kind(0))) {
      target.AppendRange(source, 0, source.size());
      continue;
    }
    Term original;
    Term copy;
    for (size_t row = 0; row < source.size(); ++row) {
      // A run shares one copy, and so stays a run.
      if (const Term term = source[row];
          term.kind != original.kind || term.payload != original.payload) {
        original = term;
        copy = HasText(term.kind) ? target.arena().Copy(term) : term;
      }
      target.Append(copy);
    }
  }
}

}  // namespace hopgraph
