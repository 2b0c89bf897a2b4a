#pragma once

#include "dql_read/reply_text.h"

namespace hopgraph::dql {

// Writes the members "schema" and "types", each only if it has entries.
Status PutSchema(Session& session, const SchemaQuery& query, ReplyText& out);

}  // namespace hopgraph::dql
