// The letters that a worker's vertices read in this superstep, and those that have come for the
// next. Not for programs to use.
#pragma once

#include "hopgraph/detail/traits.h"

namespace hopgraph::analytics::detail {

template <class Program>
struct LetterOf {
  VertexId to;
  typename Program::Message message;
};

// Leaves one letter for each vertex, if the program's messages combine into messages.
template <class Program>
void CombineLetters(Vector<LetterOf<Program>>& letters) {
  if constexpr (Combines<Program>) {
    if constexpr (std::same_as<decltype(Program::kEmptyInbox), const typename Program::Message>) {
      std::ranges::sort(letters, {}, &LetterOf<Program>::to);
      size_t kept = 0;
      for (const LetterOf<Program>& letter : letters) {
        if (kept > 0 && letters[kept - 1].to == letter.to) {
          Program::Combine(letters[kept - 1].message, letter.message);
        } else {
          letters[kept++] = letter;
        }
      }
      letters.resize(kept);
    }
  }
}

// Keeps every letter.
template <class Program>
class Inboxes {
 public:
  using Letter = LetterOf<Program>;

  explicit Inboxes(Worker& worker)
      : graph_(worker.graph()), now_(worker.memory()), next_(worker.lanes(), worker.memory()) {}

  void Read(VertexId vertex, Vector<typename Program::Message>& messages) const {
    for (const Letter& letter : std::ranges::equal_range(now_, vertex, {}, &Letter::to)) {
      messages.push_back(letter.message);
    }
  }
  void Empty(VertexId /*vertex*/) {}
  void Add(const Letter& letter, size_t lane) { next_[lane].push_back(letter); }
  void EndSuperstep() {
    now_.clear();
    for (Vector<Letter>& letters : next_) MoveItems(letters, now_);
    std::ranges::sort(now_, {}, &Letter::to);
  }

  void Save(Packet& state) const { PutArray(state, now_); }
  void Restore(Checkpoint& saved) {
    saved.ForEach<Letter>([this](const Letter& letter) {
      if (graph_.Owns(letter.to)) now_.push_back(letter);
    });
  }

 private:
  const Graph& graph_;
  Vector<Letter> now_;
  Vector<Vector<Letter>> next_;
};

// Folds each letter as it comes, so the memory does not grow with their number.
template <Combines Program>
class Inboxes<Program> {
 public:
  using Inbox = std::remove_const_t<decltype(Program::kEmptyInbox)>;

  explicit Inboxes(Worker& worker)
      : first_(worker.graph().first),
        now_(worker.graph().count, Program::kEmptyInbox, worker.memory()),
        next_(now_, worker.memory()) {}

  const Inbox& Read(VertexId vertex) const { return now_[vertex - first_]; }
  void Empty(VertexId vertex) { now_[vertex - first_] = Program::kEmptyInbox; }
  Inbox& next(VertexId vertex) { return next_[vertex - first_]; }
  void Add(const LetterOf<Program>& letter, size_t /*lane*/) {
    Program::Combine(next(letter.to), letter.message);
  }
  // Every vertex that got a letter has had its turn or has retired, so no inbox needs emptying.
  void EndSuperstep() { now_.swap(next_); }

  void Save(Packet& state) const { PutArray(state, now_); }
  void Restore(Checkpoint& saved) { saved.Fill(first_, now_); }

 private:
  const VertexId first_;
  Vector<Inbox> now_;
  Vector<Inbox> next_;
};

}  // namespace hopgraph::analytics::detail
