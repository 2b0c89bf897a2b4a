#include "analytics/cluster_job.h"

#include <spdlog/spdlog.h>

#include <list>
#include <thread>

#include "analytics/failure.h"
#include "analytics/job_wire.h"
#include "base/random_token.h"

namespace hopgraph::analytics {
namespace {

constexpr uint64_t kMostRecoveries = 5;

// Whether a worker has long done little but wait for the network, as a search down a chain does.
bool MostlyWaits(const WorkerProgress& progress, uint64_t statements) {
  // Dealing this many edges again takes about as long as one idle superstep.
  constexpr uint64_t kEdgesPerSuperstep = 1000;
  constexpr uint64_t kFewestSupersteps = 2000;
  constexpr uint64_t kIdleBytes = 256;
  constexpr std::chrono::milliseconds kIdleTime{5};
  const uint64_t supersteps = progress.supersteps - progress.resumed_after;
  return supersteps >= std::max(kFewestSupersteps, statements / kEdgesPerSuperstep) &&
         progress.bytes_sent / supersteps < kIdleBytes &&
         progress.compute_time / supersteps < kIdleTime;
}

// What a job's attempts hand on.
struct Course {
  uint64_t id = RandomToken();
  uint64_t attempts = 0;
  uint64_t recoveries = 0;
  bool may_gather = true;  // Whether it may yet move to a single node.
  // A spool for each part. Replaced by each newer one that is complete.
  std::vector<Spool> checkpoint;
};

// One run of a job on a fixed set of nodes.
class Attempt {
 public:
  Attempt(const Job& job, std::vector<std::string> addresses, Course& course)
      : job_(job),
        addresses_(std::move(addresses)),
        partitioning_(job.graph.Partition(addresses_.size())),
        course_(course) {}

  // Unavailable means that a worker was lost.
  Status Run(const CallNode& call) {
    for (const std::string& address : addresses_) {
      HG_ASSIGN_OR_RETURN(std::unique_ptr<NodeCall> stream, call(job_.context, address));
      workers_.push_back({address, std::move(stream), Spool(job_.context.budget())});
      job_.context.CountCalls();
    }
    {
      std::vector<std::jthread> listeners;
      for (Remote& worker : workers_) {
        listeners.emplace_back([&] { Note(Catch([&] { return Listen(worker); })); });
      }
      Note(Catch([this] { return Deal(); }));
    }
    // Only now, since a worker that has finished may still have packets on their way to others.
    for (Remote& worker : workers_) worker.call.reset();
    HG_RETURN_IF_ERROR(job_.context.Check());
    HG_RETURN_IF_ERROR(failure_);
    return Report();
  }

  // Whether Run gave up since a single worker would be faster.
  bool wants_one_worker() const { return wants_one_worker_; }

  Status EmitRows() const {
    for (const Remote& worker : workers_) {
      HG_RETURN_IF_ERROR(worker.rows.ForEach([this](std::string_view rows) {
        return job_.emit(Unpacker(rows).GetArray<uint64_t>());
      }));
    }
    return OkStatus();
  }

 private:
  struct Remote {
    std::string address;
    std::unique_ptr<NodeCall> call;
    Spool rows;
    std::list<Spool> saved;  // Its parts of the checkpoints that others have yet to complete.
    WorkerProgress progress;
  };

  // The first failure is the cause of the rest.
  void Note(const Status& status) {
    if (status.ok()) return;
    const std::lock_guard lock(mutex_);
    failure_.Update(status);
    for (Remote& worker : workers_) worker.call->Cancel();
  }

  static Status Lost(const Remote& worker) {
    return Unavailable("the storage node at {} was lost", worker.address);
  }
  static Status Send(Remote& worker, std::string_view packet) {
    return WritePacket(*worker.call, packet) ? OkStatus() : Lost(worker);
  }

  Status Deal() {
    for (size_t i = 0; i < workers_.size(); ++i) {
      Packet packet(&job_.memory);
      Put(packet, Opening{.job = course_.id,
                          .attempt = course_.attempts,
                          .checkpoint_parts = course_.checkpoint.size()});
      PutArray(packet, job_.algorithm.name);
      Put(packet, addresses_.size());
      for (const std::string& address : addresses_) PutArray(packet, address);
      Assignment assignment = job_.graph.AssignmentOf(partitioning_, i);
      assignment.save_every = job_.save_every;
      PutAssignment(assignment, packet);
      HG_RETURN_IF_ERROR(Send(workers_[i], packet));
      for (const Spool& part : course_.checkpoint) {
        HG_RETURN_IF_ERROR(part.ForEach([&](auto saved) { return Send(workers_[i], saved); }));
      }
    }
    HG_RETURN_IF_ERROR(job_.graph.ForEachEdgeRun([this](const EdgeRun& run) { return Deal(run); }));
    for (Remote& worker : workers_) HG_RETURN_IF_ERROR(Send(worker, {}));
    return OkStatus();
  }

  Status Deal(const EdgeRun& run) {
    Vector<Vector<Edge>> edges(workers_.size(), &job_.memory);
    Vector<Vector<double>> weights(workers_.size(), &job_.memory);
    for (size_t i = 0; i < run.edges.size(); ++i) {
      const auto give = [&](size_t worker) {
        edges[worker].push_back(run.edges[i]);
        if (!run.weights.empty()) weights[worker].push_back(run.weights[i]);
      };
      const size_t source = partitioning_.OwnerOf(run.edges[i].from);
      const size_t target = partitioning_.OwnerOf(run.edges[i].to);
      give(source);
      if (target != source) give(target);
    }
    for (size_t worker = 0; worker < workers_.size(); ++worker) {
      Packet packet(&job_.memory);
      PutArray(packet, edges[worker]);
      PutArray(packet, weights[worker]);
      HG_RETURN_IF_ERROR(Send(workers_[worker], packet));
    }
    return OkStatus();
  }

  Status Listen(Remote& worker) {
    for (Packet packet(&job_.memory); ReadPacket(*worker.call, packet);) {
      Unpacker in(packet);
      const auto answer = in.Get<Answer>();
      const std::string_view rest = std::string_view(packet).substr(sizeof answer);
      if (answer == Answer::kRows) {
        HG_RETURN_IF_ERROR(worker.rows.Append(rest));
      } else if (answer == Answer::kCheckpoint) {
        HG_RETURN_IF_ERROR(Keep(worker, rest));
      } else if (answer == Answer::kProgress) {
        const std::lock_guard lock(mutex_);
        worker.progress = in.Get<WorkerProgress>();
        if (&worker != workers_.data()) continue;
        HG_RETURN_IF_ERROR(Report());
        wants_one_worker_ = course_.may_gather && workers_.size() > 1 &&
                            MostlyWaits(worker.progress, job_.graph.statements());
        if (wants_one_worker_) return Cancelled("the job moves to one node");
      } else {
        const auto code = in.Get<absl::StatusCode>();
        return WithContext({code, std::string(GetText(in))}, fmt::format("on {}", worker.address));
      }
    }
    return Lost(worker);
  }

  Status Keep(Remote& from, std::string_view part) {
    Spool saved(job_.context.budget());
    HG_RETURN_IF_ERROR(saved.Append(part));
    const std::lock_guard lock(mutex_);
    from.saved.push_back(std::move(saved));
    if (std::ranges::any_of(workers_, [](const Remote& worker) { return worker.saved.empty(); })) {
      return OkStatus();
    }
    course_.checkpoint.clear();
    for (Remote& worker : workers_) {
      course_.checkpoint.push_back(std::move(worker.saved.front()));
      worker.saved.pop_front();
    }
    return OkStatus();
  }

  Status Report() const {
    JobStatus status{.workers = workers_.size(),
                     .recoveries = course_.recoveries,
                     .progress = workers_[0].progress};
    for (const Remote& worker : std::span(workers_).subspan(1)) {
      status.progress.bytes_sent += worker.progress.bytes_sent;
      status.progress.compute_time =
          std::max(status.progress.compute_time, worker.progress.compute_time);
    }
    return job_.report(status);
  }

  const Job& job_;
  const std::vector<std::string> addresses_;
  const Partitioning partitioning_;
  std::vector<Remote> workers_;
  // Guards what follows, and each worker's `saved` and `progress`. No checkpoint completes before
  // all the edges are dealt, so Deal reads the old one without it.
  std::mutex mutex_;
  Course& course_;
  bool wants_one_worker_ = false;
  Status failure_;
};

}  // namespace

Status RunOnNodes(const Job& job, WorkerNodes& nodes) {
  bool alone = false;
  for (Course course;; ++course.attempts) {
    HG_ASSIGN_OR_RETURN(std::vector<std::string> addresses, nodes.addresses(job.context));
    if (addresses.empty()) return Unavailable("no storage node answers");
    if (alone) addresses = {addresses[course.id % addresses.size()]};
    Attempt attempt(job, std::move(addresses), course);
    Status status = attempt.Run(nodes.call);
    if (status.ok()) return attempt.EmitRows();
    HG_RETURN_IF_ERROR(job.context.Check());
    if (attempt.wants_one_worker() || (alone && absl::IsResourceExhausted(status))) {
      alone = std::exchange(course.may_gather, false);
      continue;
    }
    if (!absl::IsUnavailable(status) || course.recoveries++ == kMostRecoveries) return status;
    spdlog::warn("{} starts again: {}", job.algorithm.name, Message(status));
  }
}

}  // namespace hopgraph::analytics
