#include "exec/token_lists.h"

#include <algorithm>
#include <map>

#include "exec/list_readers.h"
#include "postings/intersect.h"

namespace hopgraph {
namespace {

// Ascending runs of subjects, one after another.
class SubjectRuns {
 public:
  explicit SubjectRuns(RequestContext& request) : request_(request), memory_(request.budget()) {}

  Status Add(std::span<const NodeId> subjects) {
    if (subjects.empty()) return OkStatus();
    HG_RETURN_IF_ERROR(request_.Check());
    // With the room that merging takes.
    HG_RETURN_IF_ERROR(memory_.Grow(2 * subjects.size_bytes()));
    const bool continues = !subjects_.empty() && subjects_.back() < subjects.front();
    if (!continues) starts_.push_back(subjects_.size());
    sorted_runs_ = sorted_runs_ && std::ranges::is_sorted(subjects);
    std::ranges::copy(subjects, subjects_.extend(subjects.size()));
    return OkStatus();
  }

  // Those that were added at least `needed` times, ascending.
  Buffer<NodeId> Frequent(size_t needed) && {
    Sort();
    size_t kept = 0;
    for (size_t i = 0; i + needed <= subjects_.size(); ++i) {
      const NodeId subject = subjects_[i];
      if (subjects_[i + needed - 1] == subject && (kept == 0 || subjects_[kept - 1] != subject)) {
        subjects_[kept++] = subject;
      }
    }
    subjects_.resize(kept);
    return std::move(subjects_);
  }

 private:
  void Sort() {
    if (!sorted_runs_) return std::sort(subjects_.begin(), subjects_.end());
    const auto start = [&](size_t run) {
      return subjects_.begin() + (run < starts_.size() ? starts_[run] : subjects_.size());
    };
    for (size_t width = 1; width < starts_.size(); width *= 2) {
      for (size_t run = 0; run + width < starts_.size(); run += 2 * width) {
        std::inplace_merge(start(run), start(run + width), start(run + 2 * width));
      }
    }
  }

  RequestContext& request_;
  Reservation memory_;
  Buffer<NodeId> subjects_;
  std::vector<size_t> starts_;
  bool sorted_runs_ = true;  // False once the lists of a range of tokens came as one.
};

class TokenLists {
 public:
  TokenLists(const StoreView& view, NodeId predicate, RequestContext& request)
      : view_(view), predicate_(predicate), request_(request) {}

  // False if an index is missing.
  StatusOr<bool> Open(const TokenQuery& query) {
    std::unique_ptr<ListReader>& reader = readers_[query.tokenizer];
    if (!reader) {
      HG_ASSIGN_OR_RETURN(reader, view_.ReadIndex(predicate_, query.tokenizer));
    }
    bool complete = reader != nullptr;
    for (size_t i = 0; complete && i < query.parts.size(); ++i) {
      HG_ASSIGN_OR_RETURN(complete, Open(query.parts[i]));
    }
    return complete;
  }

  StatusOr<Buffer<NodeId>> Find(const TokenQuery& query) {
    if (query.needs_all() && query.last_tokens.empty()) return FindInAll(query);
    SubjectRuns runs(request_);
    for (size_t i = 0; i < query.tokens.size(); ++i) {
      const Term last = (query.last_tokens.empty() ? query.tokens : query.last_tokens)[i];
      HG_RETURN_IF_ERROR(AddLists(*readers_[query.tokenizer], query.tokens[i], last, runs));
    }
    for (const TokenQuery& part : query.parts) {
      HG_ASSIGN_OR_RETURN(const Buffer<NodeId> subjects, Find(part));
      HG_RETURN_IF_ERROR(runs.Add(subjects));
    }
    return std::move(runs).Frequent(query.needed);
  }

 private:
  static Status AddLists(ListReader& reader, Term first, Term last, SubjectRuns& runs) {
    const BlockRange blocks = reader.BlocksBetween(first, last);
    for (size_t index = blocks.begin; index < blocks.end; ++index) {
      HG_ASSIGN_OR_RETURN(const auto block, reader.BlockAt(index));
      const auto lists = static_cast<uint32_t>(block->keys.size());
      const uint32_t low = LowerBound(block->keys, 0, lists, first);
      const uint32_t begin = block->offsets[low];
      const uint32_t end = block->offsets[UpperBound(block->keys, low, lists, last)];
      HG_RETURN_IF_ERROR(runs.Add(block->targets.payloads().subspan(begin, end - begin)));
    }
    return OkStatus();
  }

  // Reads the shortest list, and of the others only the blocks that could hold what is left.
  StatusOr<Buffer<NodeId>> FindInAllLists(ListReader& reader, const Column& tokens) {
    Buffer<ListRef> lists;
    HG_RETURN_IF_ERROR(reader.Find(tokens, lists).status());
    if (lists.size() < tokens.size()) return Buffer<NodeId>();
    std::ranges::sort(lists, {}, [](const ListRef& list) {
      return std::pair(list.more_blocks, list.end - list.begin);
    });
    SubjectRuns runs(request_);
    HG_RETURN_IF_ERROR(AddLists(reader, tokens[lists[0].row], tokens[lists[0].row], runs));
    Buffer<NodeId> common = std::move(runs).Frequent(1);
    for (size_t i = 1; i < lists.size() && !common.empty(); ++i) {
      HG_RETURN_IF_ERROR(request_.Check());
      const Buffer<NodeId> before = std::exchange(common, {});
      HG_RETURN_IF_ERROR(reader.Intersect(tokens[lists[i].row], before, common));
    }
    return common;
  }

  StatusOr<Buffer<NodeId>> FindInAll(const TokenQuery& query) {
    const bool has_tokens = !query.tokens.empty();
    HG_ASSIGN_OR_RETURN(Buffer<NodeId> common,
                        has_tokens ? FindInAllLists(*readers_[query.tokenizer], query.tokens)
                                   : Find(query.parts[0]));
    for (size_t i = has_tokens ? 0 : 1; i < query.parts.size() && !common.empty(); ++i) {
      HG_ASSIGN_OR_RETURN(const Buffer<NodeId> part, Find(query.parts[i]));
      const Buffer<NodeId> before = std::exchange(common, {});
      common.resize(before.size() + kIntersectSlack);
      common.resize(IntersectSorted(before, part, common.data()));
    }
    return common;
  }

  const StoreView& view_;
  const NodeId predicate_;
  RequestContext& request_;
  std::map<Tokenizer, std::unique_ptr<ListReader>> readers_;
};

}  // namespace

StatusOr<std::optional<Buffer<NodeId>>> FindSubjects(const StoreView& view, NodeId predicate,
                                                     const TokenQuery& query,
                                                     RequestContext& request) {
  TokenLists lists(view, predicate, request);
  HG_ASSIGN_OR_RETURN(const bool complete, lists.Open(query));
  if (!complete) return std::nullopt;
  return lists.Find(query);
}

}  // namespace hopgraph
