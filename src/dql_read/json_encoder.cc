#include <algorithm>

#include "dql_read/encoders.h"

namespace hopgraph::dql {
namespace {

class JsonEncoder {
 public:
  JsonEncoder(Session& session, const Field& block, bool debug, ReplyText& out)
      : session_(session), debug_(debug), ignore_reflex_(block.ignore_reflex), out_(out) {}

  Status PutBlock(const Output& root) {
    if (root.type == Output::Type::kGroups && root.groups.offsets[1] == 0) return OkStatus();
    out_.PutKey(root.key);
    out_.Put('[');
    if (root.child != nullptr) PutCounts(root, 0);
    HG_RETURN_IF_ERROR(PutEntries(root, 0));
    out_.Close(']');
    return OkStatus();
  }

 private:
  // Where the members of a node stand in the reply.
  struct Span {
    size_t begin = 0;
    size_t size = kUnwritten;
  };
  static constexpr size_t kUnwritten = SIZE_MAX;

  struct LevelState {
    std::vector<Span> spans;  // Empty unless a node can be shown twice.
    // For each output, the next one with the same key, or 0. Such outputs share an array.
    std::vector<uint32_t> next_alike;
    std::vector<bool> follows;
    bool shows_uid = false;
    bool ready = false;
  };

  LevelState& StateOf(const Level& level) {
    if (level.number >= states_.size()) states_.resize(level.number + 1);
    LevelState& state = states_[level.number];
    if (std::exchange(state.ready, true)) return state;
    if (!ignore_reflex_ && depth_ > 0) state.spans.resize(level.nodes.size());
    const std::vector<Output>& outputs = level.outputs;
    state.next_alike.resize(outputs.size());
    state.follows.resize(outputs.size());
    for (uint32_t i = 0; i < outputs.size(); ++i) {
      state.shows_uid = state.shows_uid || outputs[i].key == "uid";
      for (uint32_t j = i + 1; IsNested(outputs[i]) && j < outputs.size(); ++j) {
        if (!IsNested(outputs[j]) || outputs[j].key != outputs[i].key) continue;
        state.next_alike[i] = j;
        state.follows[j] = true;
        break;
      }
    }
    return state;
  }

  static bool IsNested(const Output& output) {
    return output.type == Output::Type::kEdges || output.type == Output::Type::kGroups;
  }

  void PutCounts(const Output& edges, size_t row) {
    for (const Field* count : edges.child->counts) {
      if (edges.field->normalize && count->alias.empty()) continue;
      out_.Put('{');
      out_.PutKey(KeyOf(*count));
      out_.PutValue(Term::Integer(edges.lists.length(row)));
      out_.Close('}');
    }
  }

  Status PutEntries(const Output& edges, size_t row) {
    if (edges.type == Output::Type::kGroups) {
      if (edges.groups.offsets[row] == edges.groups.offsets[row + 1]) return OkStatus();
      out_.Put('{');
      out_.PutGroups(edges.groups, row);
      out_.Close('}');
      return out_.Tick();
    }
    const Level& child = *edges.child;
    LevelState& state = StateOf(child);
    for (uint32_t entry = edges.lists.begin(row); entry < edges.lists.end(row); ++entry) {
      const uint32_t target = edges.rows[entry];
      if (target == kNoRow) {
        out_.PutValue(edges.lists.values[entry]);
      } else if (edges.field->normalize) {
        if (!normalizer_) {
          normalizer_ = Normalizer::Make(session_, ignore_reflex_ ? &ancestors_ : nullptr, out_);
        }
        HG_RETURN_IF_ERROR(normalizer_->PutEntry(edges, entry));
      } else if (!ignore_reflex_ || std::ranges::count(ancestors_, child.nodes[target]) == 0) {
        const size_t start = out_.size();
        out_.Put('{');
        HG_RETURN_IF_ERROR(PutNode(child, state, target));
        if (out_.size() == start + 1) {
          out_.Truncate(start);
          continue;
        }
        if (!edges.lists.facets.empty())
          out_.PutFacets(*edges.field, edges.key, edges.lists.facets[entry]);
        out_.Close('}');
      }
    }
    return OkStatus();
  }

  // A node that several parents share is encoded once, and then copied.
  Status PutNode(const Level& level, LevelState& state, uint32_t row) {
    Span* span = state.spans.empty() ? nullptr : &state.spans[row];
    if (span != nullptr && span->size != kUnwritten) {
      HG_RETURN_IF_ERROR(out_.Tick(span->size));
      if (span->size == 0) return OkStatus();
      // The last comma has since become a brace.
      out_.text().append(out_.text().data() + span->begin, span->size - 1);
      out_.Put(',');
      return OkStatus();
    }
    HG_RETURN_IF_ERROR(out_.Tick());
    if (++depth_ > kMaxReplyDepth) return TooDeep();
    if (ignore_reflex_) ancestors_.push_back(level.nodes[row]);
    const size_t begin = out_.size();
    for (uint32_t i = 0; i < level.outputs.size(); ++i) {
      const Output& output = level.outputs[i];
      if (output.type == Output::Type::kValues) {
        out_.PutValues(output, row);
      } else if (output.type == Output::Type::kUid) {
        out_.PutKey(output.key);
        out_.PutValue(Term::Node(level.nodes[row]));
      } else if (!state.follows[i]) {
        HG_RETURN_IF_ERROR(PutNested(level, state, i, row));
      }
    }
    if (debug_ && !state.shows_uid && out_.size() > begin) {
      out_.PutKey("uid");
      out_.PutValue(Term::Node(level.nodes[row]));
    }
    if (span != nullptr) *span = {begin, out_.size() - begin};
    if (ignore_reflex_) ancestors_.pop_back();
    --depth_;
    return OkStatus();
  }

  Status PutNested(const Level& level, const LevelState& state, uint32_t index, uint32_t row) {
    const Output& first = level.outputs[index];
    const bool alone = state.next_alike[index] == 0;
    if (alone && first.lists.length(row) == 0) return OkStatus();
    if (alone && first.type == Output::Type::kEdges && first.child->nodes.empty()) {
      out_.PutValues(first, row);
      return OkStatus();
    }
    const bool array = first.array || !alone || first.field->normalize ||
                       first.lists.length(row) > 1 || !first.child->counts.empty();
    const size_t start = out_.size();
    out_.PutKey(first.key);
    if (array) out_.Put('[');
    const size_t content = out_.size();
    do {
      const Output& edges = level.outputs[index];
      HG_RETURN_IF_ERROR(PutEntries(edges, row));
      if (edges.child != nullptr && edges.lists.length(row) > 0) PutCounts(edges, row);
      index = state.next_alike[index];
    } while (index != 0);
    if (out_.size() == content) {
      out_.Truncate(start);
    } else if (array) {
      out_.Close(']');
    }
    return OkStatus();
  }

  Session& session_;
  const bool debug_;
  const bool ignore_reflex_;
  ReplyText& out_;
  std::deque<LevelState> states_;  // By the number of the level.
  std::vector<NodeId> ancestors_;
  size_t depth_ = 0;
  std::unique_ptr<Normalizer> normalizer_;
};

}  // namespace

Status PutJsonBlock(Session& session, const Output& root, bool debug, ReplyText& out) {
  return JsonEncoder(session, *root.field, debug, out).PutBlock(root);
}

}  // namespace hopgraph::dql
