// Turn the levels of a block into the text of the reply.
#pragma once

#include <memory>
#include <vector>

#include "dql_read/level.h"
#include "dql_read/reply_text.h"

namespace hopgraph::dql {

// Writes the block's member of the reply. With `debug`, every node shows its uid.
Status PutJsonBlock(Session& session, const Output& root, bool debug, ReplyText& out);

// Writes the statements that the block read. Refuses what RDF cannot hold, such as count(uid).
Status PutRdfBlock(const Output& root, ReplyText& out);

// Writes nodes as @normalize has them: one object for each combination of their descendants.
class Normalizer {
 public:
  // `ancestors` is null, or under @ignorereflex the nodes above, which are not shown again.
  static std::unique_ptr<Normalizer> Make(Session& session, std::vector<NodeId>* ancestors,
                                          ReplyText& out);
  virtual ~Normalizer() = default;

  // Writes the objects of one entry of `edges`, which may be none.
  virtual Status PutEntry(const Output& edges, uint32_t entry) = 0;
};

}  // namespace hopgraph::dql
