// The mix as calls of the Objects service, and as DQL for Dgraph's.
#pragma once

#include <google/protobuf/message.h>

#include <memory>
#include <span>

#include "mix.h"

namespace hopgraph::tao {

struct Call {
  const char* method;
  const google::protobuf::Message* request;
  google::protobuf::Message* reply;
};

// One client's messages. Each call reuses those of the last.
class Protocol {
 public:
  virtual ~Protocol() = default;

  virtual Call Read(std::span<const Operation> reads) = 0;
  virtual Call Write(const Operation& write) = 0;
  // These two come after a call has succeeded. The first counts the associations in the reply.
  virtual uint64_t FinishRead() = 0;
  virtual void FinishWrite(Mix& mix) = 0;
};

std::unique_ptr<Protocol> ObjectsProtocol(uint32_t staleness_ms);
// It takes one read at a time, and asks for a best-effort, read-only transaction.
std::unique_ptr<Protocol> DgraphProtocol();

}  // namespace hopgraph::tao
