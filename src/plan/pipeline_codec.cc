#include "plan/pipeline_codec.h"

#include <cereal/archives/binary.hpp>
#include <cereal/types/array.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <stdexcept>

#include "term/column_codec.h"

// NOLINTBEGIN(readability-identifier-naming): cereal looks these functions up by name.
namespace cereal {

// Cereal trusts its input. Under this archive, the two overloads below check it.
struct CheckedInputArchive : BinaryInputArchive {
  CheckedInputArchive(std::istream& in, size_t bytes) : BinaryInputArchive(in), room(bytes) {}

  size_t room;  // For the elements of all lists and strings, each of which takes a byte at least.
};

// Runs between reading a size and allocating for it.
inline void epilogue(BinaryInputArchive& archive, const SizeTag<size_type&>& tag) {
  size_t& room = static_cast<CheckedInputArchive&>(archive).room;
  if (tag.size > room) throw Exception("a list is longer than the message");
  room -= tag.size;
}

inline void load(BinaryInputArchive& archive, bool& flag) {
  uint8_t byte = 0;
  archive(byte);
  if (byte > 1) throw Exception("a flag is neither true nor false");
  flag = byte == 1;
}

}  // namespace cereal

namespace hopgraph {

template <class Archive>
void save(Archive& archive, const Column& column) {
  std::string bytes;
  EncodeColumn(column, bytes);
  archive(bytes);
}

template <class Archive>
void load(Archive& archive, Column& column) {
  std::string bytes;
  archive(bytes);
  ByteReader in(bytes);
  StatusOr<Column> decoded = DecodeColumn(in);
  if (!decoded.ok()) throw cereal::Exception(std::string(Message(decoded.status())));
  column = *std::move(decoded);
}

template <class Archive>
void save(Archive& archive, const OwnedTerm& term) {
  archive(Column::Repeat(term, 1));
}

template <class Archive>
void load(Archive& archive, OwnedTerm& term) {
  Column column;
  archive(column);
  if (column.size() != 1) throw cereal::Exception("a constant is not one term");
  term = OwnedTerm(column[0]);
}

#define HG_FIELDS(Type, ...)                     \
  template <class Archive>                       \
  void serialize(Archive& archive, Type& self) { \
    archive(__VA_ARGS__);                        \
  }

HG_FIELDS(Expression, self.op, self.arguments, self.variable, self.constant)
HG_FIELDS(Aggregate, self.op, self.distinct, self.arguments, self.whole_row, self.separator,
          self.result)
HG_FIELDS(GraphScope, self.type, self.name, self.among)
HG_FIELDS(TriplePattern, self.subject, self.predicate, self.object, self.graph)
HG_FIELDS(Values, self.variables, self.columns, self.rows)
HG_FIELDS(Service, self.endpoint, self.query, self.names, self.variables, self.silent)
HG_FIELDS(Filter, self.condition)
HG_FIELDS(Bind, self.variable, self.value)
HG_FIELDS(Group, self.keys, self.aggregates)
HG_FIELDS(Invoke, self.algorithm, self.arguments, self.statements, self.results)
HG_FIELDS(Project, self.variables)
HG_FIELDS(SortKey, self.variable, self.descending, self.unbound_last)
HG_FIELDS(Slice, self.offset, self.limit, self.partition)
HG_FIELDS(ValueBound, self.comparison, self.constant)
HG_FIELDS(TokenQuery, self.tokenizer, self.tokens, self.last_tokens, self.parts, self.needed)
HG_FIELDS(GraphOptions, self.metric, self.build_width, self.search_width)
HG_FIELDS(NearestQuery, self.options, self.target, self.count)
HG_FIELDS(IndexSearch, self.query, self.condition, self.tokens_suffice)
HG_FIELDS(ListPart, self.type, self.high, self.low, self.skip, self.limit, self.total)
HG_FIELDS(Match, self.pattern, self.server, self.bounds, self.search, self.best_first, self.part)
HG_FIELDS(Intersection, self.variable, self.patterns, self.server, self.excluded_patterns,
          self.excluded_terms)
HG_FIELDS(HashJoin, self.table, self.shared, self.must_share)
HG_FIELDS(Correlate, self.mode, self.right, self.row_number, self.inputs, self.results)
HG_FIELDS(Branches, self.branches, self.overlap)
HG_FIELDS(Closure, self.source, self.target, self.graph, self.reflexive, self.transitive, self.edge,
          self.from, self.to, self.row_number)
HG_FIELDS(Deduplicate, self.variables)
HG_FIELDS(Shortlist, self.key, self.limit)
HG_FIELDS(TopSort, self.keys, self.limit, self.partition)
HG_FIELDS(Hop, self.server, self.fragment, self.predicates)
HG_FIELDS(Step, self.action, self.outputs, self.id)
HG_FIELDS(Pipeline, self.steps)

template <class Archive>
void serialize(Archive& /*archive*/, Compact& /*self*/) {}
// NOLINTEND(readability-identifier-naming)

std::string EncodePipeline(const Pipeline& pipeline) {
  std::ostringstream out;
  cereal::BinaryOutputArchive archive(out);
  archive(pipeline);
  return std::move(out).str();
}

StatusOr<Pipeline> DecodePipeline(std::string_view bytes) {
  std::istringstream in{std::string(bytes)};
  Pipeline pipeline;
  try {
    cereal::CheckedInputArchive archive(in, bytes.size());
    archive(pipeline);
  } catch (const std::exception& error) {
    return DataLoss("unreadable plan fragment: {}", error.what());
  }
  return pipeline;
}

}  // namespace hopgraph
