// Translates the nodes of several columns in one call, since each call may cross the network.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "base/request_context.h"
#include "base/status.h"
#include "cluster/cluster.h"
#include "term/names.h"
#include "term/quads.h"

namespace hopgraph {

// Names::ToNames of each column. Text that is not a name is shared with `columns`.
StatusOr<std::vector<Column>> NameColumns(RequestContext& context, Names& names,
                                          std::span<const Column* const> columns);
StatusOr<Quads> NameQuads(RequestContext& context, Names& names, const Quads& quads);
// Gives ids to the names that have one in the snapshot, and keeps the others.
StatusOr<Quads> LookUpQuads(RequestContext& context, Snapshot& snapshot, const Quads& quads);
// Gives ids to all names.
StatusOr<Quads> BindQuads(RequestContext& context, Cluster& cluster, const Quads& quads);

// Drops the rows that are not in `rows`, which must ascend.
void KeepRows(const Selection& rows, Quads& quads);
// Appends `from`, copying its text.
void AppendQuads(const Quads& from, Quads& to);

}  // namespace hopgraph
