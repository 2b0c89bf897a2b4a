// The packed forms that only the calls between processes use. Decoding fails with DataLoss.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "catalog/schema.h"
#include "catalog/statistics.h"
#include "catalog/write_set.h"
#include "txn/read_set.h"

namespace hopgraph {

std::string Pack(const Column& terms);
std::string Pack(const WriteSet& writes);
std::string Pack(const ReadSet& reads);
std::string Pack(const SchemaChange& change);
std::string Pack(const TabletStatistics& statistics);

StatusOr<Column> UnpackColumn(std::string_view bytes);
StatusOr<WriteSet> UnpackWrites(std::string_view bytes);
StatusOr<ReadSet> UnpackReads(std::string_view bytes);
StatusOr<SchemaChange> UnpackSchemaChange(std::string_view bytes);
StatusOr<std::shared_ptr<const TabletStatistics>> UnpackStatistics(std::string_view bytes);

}  // namespace hopgraph
