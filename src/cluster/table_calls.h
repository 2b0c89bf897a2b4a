// What a bulk load asks of one server, packed alike for this process and for another.
#pragma once

#include <string>
#include <string_view>

#include "base/request_context.h"
#include "txn/replica.h"

namespace hopgraph {

// Each is harmless to repeat. All but the first are as in IncomingTables.
struct TableCall {
  enum class Action : uint8_t {
    //           number     bytes
    kFindEmpty,  //         predicates; the reply has those that are empty
    kWrite,      // offset     a chunk
    kFinish,     // checksum   the summary
    kSeal,       // tables
  };

  std::string Pack() const;

  Action action;
  StageId stage = 0;
  uint64_t table = 0;
  uint64_t number = 0;
  std::string_view bytes;
};

StatusOr<std::string> AnswerTableCall(const RequestContext& context, Replica& replica,
                                      std::string_view packed);

}  // namespace hopgraph
