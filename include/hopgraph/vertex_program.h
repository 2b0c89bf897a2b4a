// Pregel: in each superstep, every active vertex reads the messages of the one before, changes its
// value and sends messages. A program is a class with these members; docs/analytics.md has more.
//
//   using Value = …;  using Message = …;     Plain types.
//   Value Initial(VertexId) const;
//   void Compute(Vertex<Program>&) const;    Runs on many threads.
//
// Optional:
//   Direction direction;                     Of Broadcast; kOut by default.
//   static Message AlongEdge(Message, double weight);
//   static constexpr Inbox kEmptyInbox;      With this, messages are folded as they come, in any
//   static void Combine(Inbox&, Message);    order. If Inbox is Message, also by their senders.
//   static constexpr bool kAnyBroadcastWillDo = true;   One of them stands for all.
//   static constexpr bool kChangesEdges = true;
//   struct Aggregates { void Merge(const Aggregates&); … };   Plain, and new in each superstep.
//   Next Master(const Superstep&, const Aggregates&);         Runs on every worker after each.
//   Shared shared;                           Plain; the only member that Master may change.
#pragma once

#include "hopgraph/detail/mail.h"
#include "hopgraph/worker.h"

namespace hopgraph::analytics {

struct Superstep {
  uint64_t number;  // From 0.
  bool quiet;       // Every vertex has halted, and no message is on its way.
};

enum class Next : uint8_t {
  kContinue,  // Unless the superstep was quiet.
  kWakeAll,
  kStop,
};

namespace detail {
template <class Program>
class Engine;
}

// One vertex, during its turn.
template <class Program>
class Vertex {
 public:
  using Message = typename Program::Message;

  VertexId id() const { return id_; }
  uint64_t superstep() const { return engine_.superstep_; }
  const Graph& graph() const { return engine_.graph_; }
  size_t lane() const { return lane_; }
  typename Program::Value& value() { return engine_.values_[id_ - graph().first]; }
  auto& aggregates() { return engine_.lanes_[lane_].aggregates; }

  // The combined messages, or else a span of them in no order.
  decltype(auto) inbox() { return engine_.mail_.InboxOf(id_, lane_); }

  void Send(VertexId to, const Message& message) { engine_.mail_.Send(to, message, lane_); }
  // Sends along every edge, at the cost of one message if many vertices do.
  void Broadcast(const Message& message) {
    if (std::exchange(has_broadcast_, true)) return engine_.mail_.SendAlong(id_, message, lane_);
    engine_.mail_.Broadcast(id_, message, lane_);
  }

  // Until a message comes, or the master wakes all.
  void VoteToHalt() { halts_ = true; }
  // Halts for good. The vertex keeps its value and edges.
  void Retire() {
    engine_.mail_.Retire(id_);
    halts_ = true;
  }

  // These take effect before the next superstep, removals first.
  void AddEdge(VertexId from, VertexId to, double weight = 1) { Change({from, to, weight, true}); }
  void RemoveEdge(VertexId from, VertexId to) { Change({from, to, 0, false}); }
  // Retires the vertex and removes its edges.
  void Remove() {
    for (const VertexId to : graph().out()[id_]) RemoveEdge(id_, to);
    for (const VertexId from : graph().in()[id_]) RemoveEdge(from, id_);
    Retire();
  }

 private:
  friend class detail::Engine<Program>;
  Vertex(detail::Engine<Program>& engine, VertexId id, size_t lane)
      : engine_(engine), id_(id), lane_(lane) {}

  void Change(const EdgeChange& change) {
    static_assert(detail::ChangesEdges<Program>, "the program must set kChangesEdges");
    engine_.lanes_[lane_].changes.push_back(change);
  }

  detail::Engine<Program>& engine_;
  const VertexId id_;
  const size_t lane_;
  bool has_broadcast_ = false;
  bool halts_ = false;
};

namespace detail {

struct NoAggregates {
  void Merge(const NoAggregates& /*other*/) {}
};

template <class Program>
auto EmptyAggregates() {
  if constexpr (requires { typename Program::Aggregates; }) {
    return typename Program::Aggregates{};
  } else {
    return NoAggregates{};
  }
}

template <class Program>
class Engine {
 public:
  using Value = typename Program::Value;

  Engine(Worker& worker, Program& program)
      : worker_(worker),
        graph_(worker.graph()),
        program_(program),
        values_(graph_.count, worker.memory()),
        active_(worker.memory()),
        lanes_(Worker::Several<Lane>(worker.lanes(), worker.memory())),
        mail_(worker, DirectionOf(program)) {}

  Vector<Value> Run() && {
    if (std::optional<Checkpoint> saved = worker_.Resume()) {
      Restore(*saved);
    } else {
      ForEachVertex(worker_, graph_.own(), [this](VertexId vertex, size_t /*lane*/) {
        values_[vertex - graph_.first] = program_.Initial(vertex);
      });
      mail_.WakeAll();
    }
    while (RunSuperstep()) {
    }
    return std::move(values_);
  }

 private:
  friend class Vertex<Program>;
  using Aggregates = decltype(EmptyAggregates<Program>());

  struct alignas(kCacheLine) Lane {
    explicit Lane(std::pmr::memory_resource* memory) : put_off(memory), changes(memory) {}
    Aggregates aggregates{};
    Vector<VertexId> put_off;  // To the next round.
    Vector<EdgeChange> changes;
  };

  // What a worker tells all in each round.
  struct Report {
    Aggregates aggregates{};
    bool more = false;
    bool save = false;
  };

  // Returns whether another follows.
  bool RunSuperstep() {
    mail_.TakeAwake(active_);
    Report all;
    do {
      const Report own = ComputeRound();
      all.more = false;
      mail_.Exchange(own, /*last=*/!own.more, [&all](const Report& report) {
        all.aggregates.Merge(report.aggregates);
        all.more |= report.more;
        all.save |= report.save;
      });
    } while (all.more);
    const bool quiet = !mail_.EndSuperstep();
    if constexpr (ChangesEdges<Program>) ChangeEdges();
    worker_.EndSuperstep();

    Next next = Next::kContinue;
    if constexpr (requires { &Program::Master; }) {
      next = program_.Master(Superstep{superstep_, quiet}, all.aggregates);
    }
    if (next == Next::kStop || (next == Next::kContinue && quiet)) return false;
    if (next == Next::kWakeAll) mail_.WakeAll();
    ++superstep_;
    if (all.save) Save();
    return true;
  }

  // Gives the active vertices their turns until too many messages wait. The rest stay in active_.
  Report ComputeRound() {
    ForEachRun(worker_, active_.size(), [this](size_t begin, size_t end, size_t lane) {
      for (; begin < end && !mail_.Crowded(lane); ++begin) {
        Vertex<Program> vertex(*this, active_[begin], lane);
        if (mail_.IsRetired(vertex.id())) continue;
        std::as_const(program_).Compute(vertex);
        mail_.EndTurn(vertex.id(), /*stays_awake=*/!vertex.halts_, lane);
      }
      Vector<VertexId>& put_off = lanes_[lane].put_off;
      put_off.insert(put_off.end(), active_.begin() + begin, active_.begin() + end);
    });
    active_.clear();
    Report report{.save = worker_.index() == 0 && worker_.SaveDue()};
    for (Lane& lane : lanes_) {
      MoveItems(lane.put_off, active_);
      report.aggregates.Merge(std::exchange(lane.aggregates, Aggregates{}));
    }
    report.more = !active_.empty();
    return report;
  }

  void ChangeEdges() {
    Vector<EdgeChange> changes(worker_.memory());
    for (Lane& lane : lanes_) MoveItems(lane.changes, changes);
    worker_.ChangeEdges(changes);
    mail_.EdgesChanged();
  }

  void Save() {
    Packet state(worker_.memory());
    Put(state, superstep_);
    if constexpr (requires { program_.shared; }) Put(state, program_.shared);
    PutArray(state, values_);
    mail_.Save(state);
    worker_.Save(state);
  }

  void Restore(Checkpoint& saved) {
    superstep_ = saved.Shared<uint64_t>();
    if constexpr (requires { program_.shared; }) {
      program_.shared = saved.Shared<decltype(program_.shared)>();
    }
    saved.Fill(graph_.first, values_);
    mail_.Restore(saved);
  }

  Worker& worker_;
  const Graph& graph_;
  Program& program_;
  uint64_t superstep_ = 0;
  Vector<Value> values_;
  Vector<VertexId> active_;
  std::vector<Lane> lanes_;
  Mail<Program> mail_;
};

}  // namespace detail

// Collective: runs the program to its end, and returns the values of the own vertices.
template <class Program>
Vector<typename Program::Value> Run(Worker& worker, Program& program) {
  return detail::Engine<Program>(worker, program).Run();
}

}  // namespace hopgraph::analytics
