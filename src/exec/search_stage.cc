// Patterns that start from a text, geo or vector index, or scan where that cannot answer.
#include <algorithm>

#include "exec/batch_ops.h"
#include "exec/list_readers.h"
#include "exec/token_lists.h"

namespace hopgraph {
namespace {

// Statements on their way out of a search.
struct FoundStatements {
  void Add(NodeId subject, const ListBatch& block, uint32_t begin, uint32_t end) {
    std::fill_n(subjects.Extend(Kind::kNode, end - begin), end - begin, subject);
    objects.AppendRange(block.targets, begin, end);
  }

  Column subjects;
  Column objects;
  bool known_to_match = false;
};

class SearchStage final : public Stage {
 public:
  SearchStage(const Match& match, const StageSetup& setup, std::unique_ptr<Evaluator> condition)
      : setup_(setup),
        search_(*match.search),
        subject_(std::get<Var>(match.pattern.subject)),
        object_(std::get<Var>(match.pattern.object)),
        predicate_(std::get<OwnedTerm>(match.pattern.predicate).get().payload),
        condition_(std::move(condition)),
        memory_(setup.site.runtime.budget()) {}

  Status Push(const Batch& batch) override {
    std::call_once(asked_, [this] { status_ = AskIndex(); });
    HG_RETURN_IF_ERROR(status_);
    if (!candidates_) return Scan(batch);
    return ForEachRun(setup_.site, candidates_->size(), [&](size_t begin, size_t end) {
      return WithReader([&](ListReader& reader) {
        return LookUp(batch, reader, std::span(*candidates_).subspan(begin, end - begin));
      });
    });
  }

 private:
  Status AskIndex() {
    const StoreView& view = *setup_.site.view;
    if (const auto* tokens = std::get_if<TokenQuery>(&search_.query)) {
      HG_ASSIGN_OR_RETURN(candidates_,
                          FindSubjects(view, predicate_, *tokens, setup_.site.runtime.request()));
    } else {
      candidates_ = view.FindNearest(predicate_, std::get<NearestQuery>(search_.query));
    }
    if (Profile* profile = setup_.site.runtime.profile; profile != nullptr && !candidates_) {
      ++(*profile)[setup_.step.id].scans;
    }
    return memory_.Resize(candidates_ ? candidates_->size() * sizeof(NodeId) : 0);
  }

  Status WithReader(absl::FunctionRef<Status(ListReader&)> use) {
    return readers_.With([this] { return std::make_unique<ListReaders>(*setup_.site.view); },
                         [&](ListReaders& readers) {
                           HG_ASSIGN_OR_RETURN(ListReader * reader,
                                               readers.Get(predicate_, Family::kForward));
                           return use(*reader);
                         });
  }

  Status LookUp(const Batch& batch, ListReader& reader, std::span<const NodeId> subjects) const {
    Column keys;
    std::ranges::copy(subjects, keys.Extend(Kind::kNode, subjects.size()));
    Buffer<ListRef> lists;
    HG_ASSIGN_OR_RETURN(const Column::Owner blocks, reader.Find(keys, lists));
    FoundStatements found;
    found.objects.Retain(blocks);
    for (const ListRef& list : lists) {
      found.Add(subjects[list.row], *list.block, list.begin, list.end);
      if (list.more_blocks == 0) continue;
      HG_RETURN_IF_ERROR(ForEachFurtherPiece(reader, list, [&](const auto& block) {
        FoundStatements piece;
        piece.objects.Retain(block);
        piece.Add(subjects[list.row], *block, 0, block->offsets[1]);
        return Emit(batch, std::move(piece));
      }));
    }
    // A subject's tokens may come from several values, but not if it has only one.
    found.known_to_match =
        search_.tokens_suffice && std::ranges::all_of(lists, [](const ListRef& list) {
          return list.end - list.begin == 1 && list.more_blocks == 0;
        });
    return Emit(batch, std::move(found));
  }

  Status Scan(const Batch& batch) {
    const auto scan_block = [&](size_t index) {
      return WithReader([&](ListReader& reader) {
        HG_ASSIGN_OR_RETURN(const auto block, reader.BlockAt(index));
        FoundStatements found;
        found.objects.Retain(block);
        for (size_t list = 0; list < block->keys.size(); ++list) {
          found.Add(block->keys[list].payload, *block, block->offsets[list],
                    block->offsets[list + 1]);
        }
        return Emit(batch, std::move(found));
      });
    };
    HG_ASSIGN_OR_RETURN(const auto reader, setup_.site.view->Read(predicate_, Family::kForward));
    if (setup_.site.parallel) return ParallelFor(reader->block_count(), scan_block);
    for (size_t index = 0; index < reader->block_count(); ++index) {
      HG_RETURN_IF_ERROR(scan_block(index));
    }
    return OkStatus();
  }

  // Joins each row with each of the statements that meets the condition.
  Status Emit(const Batch& batch, FoundStatements found) const {
    const RequestContext& request = setup_.site.runtime.request();
    const std::vector<Var>& outputs = setup_.step.outputs;
    Batch matches{.rows = found.subjects.size()};
    matches.Set(subject_, Share(std::move(found.subjects)));
    matches.Set(object_, Share(std::move(found.objects)));
    if (condition_ && !found.known_to_match) {
      HG_ASSIGN_OR_RETURN(const Selection rows, condition_->Select(matches));
      matches = GatherRows(matches, rows, outputs);
    }
    if (matches.rows == 0) return request.Check();
    for (uint32_t row = 0; row < batch.rows; ++row) {
      HG_RETURN_IF_ERROR(request.Check());
      Batch joined = GatherRows(batch, Selection(matches.rows, row), outputs);
      for (const Var variable : {subject_, object_}) {
        if (std::ranges::binary_search(outputs, variable)) {
          joined.Set(variable, matches.columns[variable]);
        }
      }
      HG_RETURN_IF_ERROR(setup_.next.Push(joined));
    }
    return OkStatus();
  }

  const StageSetup setup_;
  const IndexSearch& search_;
  const Var subject_;
  const Var object_;
  const NodeId predicate_;
  const std::unique_ptr<Evaluator> condition_;  // Or null.
  StatePool<ListReaders> readers_;

  std::once_flag asked_;
  Status status_;
  std::optional<Buffer<NodeId>> candidates_;  // Nothing if the index cannot answer.
  Reservation memory_;
};

}  // namespace

StageOr MakeSearchStage(const Match& match, const StageSetup& setup) {
  std::unique_ptr<Evaluator> condition;
  if (match.search->condition) {
    HG_ASSIGN_OR_RETURN(
        condition, Evaluator::Compile(*match.search->condition, setup.site.runtime.evaluation));
  }
  return std::make_unique<SearchStage>(match, setup, std::move(condition));
}

}  // namespace hopgraph
