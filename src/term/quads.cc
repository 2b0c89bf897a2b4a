#include "term/quads.h"

#include "term/column_codec.h"

namespace hopgraph {

void EncodeQuads(const Quads& quads, std::string& out) {
  for (const Column* column : ColumnsOf(quads)) {
    EncodeColumn(*column, out);
  }
}

StatusOr<Quads> DecodeQuads(ByteReader& in) {
  Quads quads;
  for (Column* column : ColumnsOf(quads)) {
    HG_ASSIGN_OR_RETURN(*column, DecodeColumn(in));
    if (column->size() != quads.size()) return DataLoss("the columns of quads differ in size");
  }
  return quads;
}

}  // namespace hopgraph
