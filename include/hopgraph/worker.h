// What an algorithm runs on. Every worker of a job runs the same function on its own vertices, and
// makes the same collective calls in the same order. One process is one worker.
//
// A call throws when the job is cancelled, late or out of memory, or has lost a worker. Let that
// pass. Any std::exception of the algorithm's own fails the job with its text.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <optional>
#include <string_view>
#include <utility>

#include "hopgraph/graph.h"
#include "hopgraph/packet.h"

namespace hopgraph::analytics {

enum class ResultType : uint8_t { kVertex, kInteger, kDouble };

struct Argument {
  double value = 0;
  bool given = false;       // Otherwise it is the default.
  bool is_integer = false;  // As it was written.
};

struct EdgeChange {
  VertexId from;
  VertexId to;
  double weight;  // Of an addition.
  bool add;
};

class Checkpoint;

class Worker {
 public:
  virtual ~Worker() = default;

  virtual const Graph& graph() const = 0;
  // Among the workers of graph().partitioning.
  virtual size_t index() const = 0;
  // The names are those of the algorithm's parameters and seed sets. Seeds ascend.
  virtual Argument argument(std::string_view name) const = 0;
  virtual std::span<const VertexId> seeds(std::string_view name) const = 0;
  // Every vertex, by the natural order of the names, if the algorithm asks for that.
  virtual std::span<const VertexId> by_name() const = 0;

  // Thread-safe.
  virtual std::pmr::memory_resource* memory() = 0;
  // The most that should wait to be sent. A superstep with more is split into rounds.
  virtual size_t round_bytes() const = 0;

  // Calls body(task, lane) for each task. Calls with one lane never overlap. Not reentrant.
  virtual size_t lanes() const = 0;
  virtual void Parallel(size_t tasks, const std::function<void(size_t, size_t)>& body) = 0;
  // For a long task: throws if the job should stop. Thread-safe.
  virtual void Check() const = 0;
  // Checks, and counts progress.
  virtual void EndSuperstep() = 0;

  // Collective: sends each worker its packet, and returns the packet from each.
  virtual std::vector<Packet> Exchange(std::vector<Packet> packets) = 0;
  // Collective: removes edges, then adds edges, wherever their ends are owned. A worker that has
  // any to change rebuilds all its lists.
  virtual void ChangeEdges(std::span<const EdgeChange> changes) = 0;

  // Rows of the result, one after the other, or none to announce them; see Rows. Thread-safe.
  virtual std::span<const ResultType> result_types() const = 0;
  virtual void Emit(std::span<const uint64_t> cells) = 0;

  // A job that loses a worker starts again, perhaps with fewer. A loop that saves its state is then
  // resumed instead of repeated: it calls Resume once, before it starts, and Save whenever the
  // workers have agreed to, with all that `Checkpoint` should give back. The edges are saved too.
  // Rows are not, so a job that has begun to make them can only start again.
  virtual std::optional<Checkpoint> Resume() = 0;
  virtual bool SaveDue() const = 0;
  virtual void Save(const Packet& state) = 0;

  size_t workers() const { return graph().partitioning.workers(); }
  // An empty one for each worker.
  std::vector<Packet> NewPackets() { return Several<Packet>(workers(), memory()); }
  // `count` objects, each made from `arguments`. A copy of a Vector would escape the budget.
  template <class T, class... Arguments>
  static std::vector<T> Several(size_t count, Arguments&&... arguments) {
    std::vector<T> all;
    all.reserve(count);
    while (all.size() < count) all.emplace_back(arguments...);
    return all;
  }
};

// What all the workers saved, read in the order in which each put it.
class Checkpoint {
 public:
  struct Part {
    VertexRange vertices;
    Unpacker rest;
  };
  explicit Checkpoint(std::vector<Part> parts) : parts_(std::move(parts)) {}

  // A value that all agreed on.
  template <Plain T>
  T Shared() {
    T value;
    for (Part& part : parts_) value = part.rest.Get<T>();
    return value;
  }
  // An array with a value for each own vertex. `values` are those of the vertices from `first` on.
  template <Plain T>
  void Fill(VertexId first, Vector<T>& values) {
    for (Part& part : parts_) {
      const std::span<const T> saved = part.rest.GetArray<T>();
      for (const VertexId vertex : part.vertices) {
        if (vertex - first < values.size())
          values[vertex - first] = saved[vertex - part.vertices[0]];
      }
    }
  }
  // Any other array.
  template <Plain T, class Visit>
  void ForEach(Visit visit) {
    for (Part& part : parts_) std::ranges::for_each(part.rest.GetArray<T>(), std::ref(visit));
  }

 private:
  std::vector<Part> parts_;
};

// Calls body(begin, end, lane) for runs of [0, count). The runs grow, as the degrees fall.
template <class Body>
void ForEachRun(Worker& worker, size_t count, Body body) {
  constexpr size_t kFirstRun = 16;
  if (count <= kFirstRun) return body(size_t{0}, count, size_t{0});
  const auto tasks = static_cast<size_t>(std::sqrt(static_cast<double>(count) / kFirstRun)) + 1;
  worker.Parallel(tasks, [&](size_t task, size_t lane) {
    const auto start = [&](size_t run) { return std::min(count, run * run * kFirstRun); };
    body(start(task), start(task + 1), lane);
  });
}

// Calls body(vertex, lane) on all cores.
template <class Vertices, class Body>
void ForEachVertex(Worker& worker, const Vertices& vertices, Body body) {
  ForEachRun(worker, vertices.size(), [&](size_t begin, size_t end, size_t lane) {
    for (size_t i = begin; i < end; ++i) body(vertices[i], lane);
  });
}

// Collective: everyone's `values`, joined in the order of the workers.
template <std::ranges::contiguous_range Range, class T = std::ranges::range_value_t<Range>>
Vector<T> AllGather(Worker& worker, const Range& values) {
  std::vector<Packet> packets = worker.NewPackets();
  for (size_t peer = 0; peer < packets.size(); ++peer) {
    if (peer != worker.index()) PutArray(packets[peer], values);
  }
  packets = worker.Exchange(std::move(packets));
  const auto part_of = [&](size_t peer) {
    return peer == worker.index() ? std::span<const T>(values)
                                  : Unpacker(packets[peer]).GetArray<T>();
  };
  size_t size = 0;
  for (size_t peer = 0; peer < packets.size(); ++peer) size += part_of(peer).size();
  Vector<T> all(worker.memory());
  all.reserve(size);
  for (size_t peer = 0; peer < packets.size(); ++peer) {
    const std::span<const T> part = part_of(peer);
    all.insert(all.end(), part.begin(), part.end());
  }
  worker.EndSuperstep();
  return all;
}

// Collective: everyone's `value`, folded in the order of the workers.
template <Plain T, class Fold = std::plus<>>
T AllReduce(Worker& worker, T value, Fold fold = {}) {
  const Vector<T> all = AllGather(worker, std::span(&value, 1));
  value = all[0];
  for (const T& other : std::span(all).subspan(1)) value = fold(value, other);
  return value;
}

// Gathers rows of the result. Rows that were not flushed are lost. Not thread-safe.
class Rows {
 public:
  explicit Rows(Worker& worker) : worker_(worker), types_(worker.result_types()) {
    worker.Emit({});
  }

  // One number for each of the algorithm's results.
  template <class... Numbers>
  void Add(Numbers... numbers) {
    if (sizeof...(numbers) != types_.size()) throw std::logic_error("a row has the wrong width");
    size_t column = 0;
    (cells_.push_back(Cell(numbers, types_[column++])), ...);
    if (cells_.size() >= kCells) Flush();
  }
  void Flush() {
    if (!cells_.empty()) worker_.Emit(cells_);
    cells_.clear();
  }

 private:
  static constexpr size_t kCells = 8192;

  template <class Number>
  static uint64_t Cell(Number number, ResultType type) {
    if (type == ResultType::kDouble) return std::bit_cast<uint64_t>(static_cast<double>(number));
    return static_cast<uint64_t>(static_cast<int64_t>(number));
  }

  Worker& worker_;
  std::span<const ResultType> types_;
  std::vector<uint64_t> cells_;
};

// Calls add(vertex, rows) for each own vertex, in order.
template <class Add>
void EmitEach(Worker& worker, Add add) {
  Rows rows(worker);
  for (const VertexId vertex : worker.graph().own()) add(vertex, rows);
  rows.Flush();
}

// One row for each own vertex: the vertex and its value.
template <class T>
void EmitValues(Worker& worker, const Vector<T>& values) {
  const VertexId first = worker.graph().first;
  EmitEach(worker, [&](VertexId vertex, Rows& rows) { rows.Add(vertex, values[vertex - first]); });
}

// The only row of a result that all workers know.
template <class... Numbers>
void EmitOnce(Worker& worker, Numbers... numbers) {
  if (worker.index() != 0) return;
  Rows rows(worker);
  rows.Add(numbers...);
  rows.Flush();
}

}  // namespace hopgraph::analytics
