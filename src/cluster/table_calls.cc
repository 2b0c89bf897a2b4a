#include "cluster/table_calls.h"

namespace hopgraph {

std::string TableCall::Pack() const {
  std::string out(1, static_cast<char>(action));
  for (const uint64_t field : {stage, table, number}) PutVarint(out, field);
  return out.append(bytes);
}

StatusOr<std::string> AnswerTableCall(const RequestContext& context, Replica& replica,
                                      std::string_view packed) {
  ByteReader in(packed);
  const TableCall call{static_cast<TableCall::Action>(in.Byte()), in.Varint(), in.Varint(),
                       in.Varint(), in.rest()};
  if (!in.ok()) return DataLoss("a call about tables is cut short");
  IncomingTables& tables = replica.incoming_tables();
  switch (call.action) {
    case TableCall::Action::kFindEmpty: {
      std::vector<NodeId> predicates = DecodePredicates(call.bytes);
      std::erase_if(predicates,
                    [&](NodeId id) { return !replica.store().IsEmpty(context.space(), id); });
      return EncodePredicates(predicates);
    }
    case TableCall::Action::kWrite:
      HG_RETURN_IF_ERROR(tables.Write(call.stage, call.table, call.number, call.bytes));
      return "";
    case TableCall::Action::kFinish:
      HG_RETURN_IF_ERROR(tables.Finish(call.stage, call.table, call.number, call.bytes));
      return "";
    case TableCall::Action::kSeal:
      HG_RETURN_IF_ERROR(tables.Seal(call.stage, call.number));
      return "";
  }
  return InvalidArgument("this release of hopgraph does not know that call about tables");
}

}  // namespace hopgraph
