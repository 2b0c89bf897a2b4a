#pragma once

#include <array>
#include <optional>
#include <span>

#include "exec/batch_ops.h"
#include "storage/list_reader.h"

namespace hopgraph {

// The operands of a pattern in the order of one family. Each is bound in all rows of the input or
// in none.
struct ListRoles {
  const Operand* key = nullptr;
  const Operand* target = nullptr;
  const Operand* extra = nullptr;  // Null in the default graph, and in a merge of graphs.
  // If set, the extras are graphs, and only these count. Ascending.
  const std::vector<NodeId>* graphs = nullptr;
  // Entries that differ only in their graph count once. They must be added in order.
  bool merge_graphs = false;
};

// Joins input rows with entries of posting lists and pushes the result on in batches. Entries that
// nothing reads are counted into weights instead. Not thread-safe.
class Expansion {
 public:
  Expansion(const Batch& input, const ListRoles& roles, const StageSetup& setup);

  // What keeps the blocks of the following calls alive.
  void SetOwner(Column::Owner owner);
  // Joins `row`, whose key is bound, with entries [begin, end) of its list.
  Status AddEntries(uint32_t row, const ListBatch& block, uint32_t begin, uint32_t end);
  // Does that for the first piece of each list.
  Status AddLists(std::span<const ListRef> lists);
  // Joins `row` with lists [first, last) of a block, keys included.
  Status AddKeys(uint32_t row, const ListBatch& block, uint32_t first, uint32_t last);
  Status Finish();

 private:
  enum Position : uint8_t { kKey, kTarget, kExtra };

  struct Role {
    ColumnPtr bound;                  // What the entry must be, by input row.
    std::optional<Position> same_as;  // Or the earlier position that has the same variable.
    std::optional<Var> output;        // Or the variable that it binds, if that is read.
    bool collected = false;
    Column values;
  };

  void Assign(Position position, const Operand& operand);
  Status Collect(uint32_t row, const ListBatch& block, Term key, uint32_t begin, uint32_t end);
  void AddRows(uint32_t row, size_t count);
  // The collected rows that pass the checks which adding leaves out.
  Selection Check();
  Status Flush();

  const Batch& input_;
  const ListRoles roles_;
  const StageSetup& setup_;
  Fanout output_;
  Column::Owner owner_;
  std::array<Role, 3> positions_;
  bool checked_ = false;    // Whether Check has anything to do.
  bool counted_ = false;    // Whether a list is one weighted row.
  bool uses_rows_ = false;  // Whether anything needs to know the input row.
  size_t size_ = 0;
  Selection rows_;
  Buffer<uint64_t> counts_;
  struct {
    uint32_t row = UINT32_MAX;
    OwnedTerm key;
    OwnedTerm target;
  } last_merged_;
};

}  // namespace hopgraph
