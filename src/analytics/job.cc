#include "analytics/job.h"

#include <mutex>

#include "analytics/adjacency.h"
#include "analytics/failure.h"
#include "analytics/job_threads.h"
#include "base/parallel.h"

namespace hopgraph::analytics {
namespace {

using Clock = RequestContext::Clock;

constexpr std::chrono::milliseconds kReportEvery{100};

template <class Named>
size_t IndexByName(const std::vector<Named>& all, std::string_view name) {
  const auto found = std::ranges::find(all, name, &Named::name);
  if (found == all.end()) throw std::logic_error(fmt::format("it declares no '{}'", name));
  return found - all.begin();
}

class JobWorker final : public Worker {
 public:
  JobWorker(RequestContext& context, std::pmr::memory_resource& memory, const Algorithm& algorithm,
            const Assignment& assignment, std::vector<Packet> checkpoint, JobLink& link)
      : context_(context),
        memory_(memory),
        algorithm_(algorithm),
        assignment_(assignment),
        checkpoint_(std::move(checkpoint)),
        link_(link),
        threads_(context, CoreCount()),
        graph_(assignment.partitioning, assignment.index, algorithm.shape == Shape::kUndirected,
               &memory) {
    for (const Result& result : algorithm.results) result_types_.push_back(result.type);
  }

  Status Run() {
    HG_RETURN_IF_ERROR(BuildAdjacency(assignment_, link_, threads_, graph_));
    started_ = saved_ = reported_ = Clock::now();
    algorithm_.run(*this);
    return Report(Clock::now());
  }

  const Graph& graph() const override { return graph_; }
  size_t index() const override { return assignment_.index; }
  Argument argument(std::string_view name) const override {
    return assignment_.arguments[IndexByName(algorithm_.parameters, name)];
  }
  std::span<const VertexId> seeds(std::string_view name) const override {
    return assignment_.seeds[IndexByName(algorithm_.seeds, name)];
  }
  std::span<const VertexId> by_name() const override { return assignment_.by_name; }

  std::pmr::memory_resource* memory() override { return &memory_; }
  // A round's letters are copied a few times on their way, and any worker may get everyone's.
  size_t round_bytes() const override { return context_.budget().limit() / 32 / workers(); }

  size_t lanes() const override { return threads_.lanes(); }
  void Parallel(size_t tasks, const std::function<void(size_t, size_t)>& body) override {
    threads_.Run(tasks, body);
  }
  void Check() const override { Require(context_.Check()); }
  void EndSuperstep() override {
    Check();
    ++progress_.supersteps;
    if (const auto now = Clock::now(); now - reported_ >= kReportEvery) Require(Report(now));
  }

  std::vector<Packet> Exchange(std::vector<Packet> packets) override {
    if (packets.size() != workers()) throw std::logic_error("it needs one packet for each worker");
    for (const Packet& packet : packets) progress_.bytes_sent += packet.size();
    progress_.bytes_sent -= packets[index()].size();
    Require(link_.Exchange(packets));
    return packets;
  }

  void ChangeEdges(std::span<const EdgeChange> changes) override {
    edges_changed_ |= ApplyEdgeChanges(*this, changes, algorithm_.shape, graph_);
  }

  std::span<const ResultType> result_types() const override { return result_types_; }
  void Emit(std::span<const uint64_t> cells) override {
    const std::lock_guard lock(emitting_);
    has_rows_ = true;
    if (cells.empty()) return;
    const auto start = Clock::now();
    Require(link_.Emit(cells));
    emit_time_ += Clock::now() - start;
  }

  std::optional<Checkpoint> Resume() override {
    ++loops_;
    const auto resumes_here = [this](const Packet& saved) {
      const auto head = Unpacker(saved).Get<SavedHead>();
      return head.loop == loops_ && !head.has_rows;
    };
    if (checkpoint_.empty() || !std::ranges::all_of(checkpoint_, resumes_here)) return {};
    std::vector<Checkpoint::Part> parts;
    for (const Packet& saved : checkpoint_) {
      Unpacker rest(saved);
      const auto head = rest.Get<SavedHead>();
      progress_.supersteps = progress_.resumed_after = head.supersteps;
      edges_changed_ = head.has_edges;
      parts.push_back({{head.first, head.first + head.count}, rest});
    }
    if (edges_changed_) RestoreEdges(parts, graph_);
    return Checkpoint(std::move(parts));
  }
  bool SaveDue() const override {
    return assignment_.save_every != Duration::max() &&
           Clock::now() - saved_ >= assignment_.save_every;
  }
  void Save(const Packet& state) override {
    Packet part(&memory_);
    Put(part, SavedHead{loops_, progress_.supersteps, graph_.first, graph_.count, edges_changed_,
                        has_rows_});
    if (edges_changed_) SaveEdges(graph_, part);
    part += state;
    Require(link_.Save(part));
    saved_ = Clock::now();
  }

 private:
  struct SavedHead {
    uint64_t loop;  // Which call of Resume it answers.
    uint64_t supersteps;
    VertexId first;
    VertexId count;
    bool has_edges;
    bool has_rows;
  };

  Status Report(Clock::time_point now) {
    reported_ = now;
    progress_.compute_time = now - started_ - emit_time_;
    return link_.Report(progress_);
  }

  RequestContext& context_;
  std::pmr::memory_resource& memory_;
  const Algorithm& algorithm_;
  const Assignment& assignment_;
  const std::vector<Packet> checkpoint_;
  JobLink& link_;
  JobThreads threads_;
  Graph graph_;
  std::vector<ResultType> result_types_;
  bool edges_changed_ = false;  // Alike on every worker.
  uint64_t loops_ = 0;

  WorkerProgress progress_;
  Clock::time_point started_;
  Clock::time_point saved_;
  Clock::time_point reported_;
  std::mutex emitting_;
  bool has_rows_ = false;
  Duration emit_time_{};
};

}  // namespace

void PutAssignment(const Assignment& assignment, Packet& packet) {
  PutArray(packet, assignment.partitioning.bounds);
  Put(packet, assignment.index);
  Put(packet, assignment.weighted);
  Put(packet, assignment.save_every);
  PutArray(packet, assignment.arguments);
  PutArray(packet, assignment.by_name);
  PutArray(packet, assignment.out_degrees);
  PutArray(packet, assignment.in_degrees);
  Put(packet, assignment.seeds.size());
  for (const std::span<const VertexId> seeds : assignment.seeds) PutArray(packet, seeds);
}

Assignment GetAssignment(Unpacker& in) {
  const std::span<const VertexId> bounds = in.GetArray<VertexId>();
  Assignment assignment{.partitioning = {{bounds.begin(), bounds.end()}},
                        .index = in.Get<size_t>(),
                        .weighted = in.Get<bool>(),
                        .save_every = in.Get<Duration>(),
                        .arguments = in.GetArray<Argument>(),
                        .by_name = in.GetArray<VertexId>(),
                        .out_degrees = in.GetArray<uint32_t>(),
                        .in_degrees = in.GetArray<uint32_t>()};
  for (auto sets = in.Get<size_t>(); sets > 0; --sets) {
    assignment.seeds.push_back(in.GetArray<VertexId>());
  }
  return assignment;
}

Status RunWorker(RequestContext& context, std::pmr::memory_resource& memory,
                 const Algorithm& algorithm, const Assignment& assignment,
                 std::vector<Packet> checkpoint, JobLink& link) {
  if (assignment.arguments.size() != algorithm.parameters.size() ||
      assignment.seeds.size() != algorithm.seeds.size()) {
    return FailedPrecondition("this node has another version of {}", algorithm.name);
  }
  return RunBehindQueries([&] {
    return JobWorker(context, memory, algorithm, assignment, std::move(checkpoint), link).Run();
  });
}

}  // namespace hopgraph::analytics
