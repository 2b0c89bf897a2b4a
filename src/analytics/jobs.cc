#include "analytics/jobs.h"

#include "analytics/cluster_job.h"
#include "analytics/failure.h"
#include "analytics/input_graph.h"
#include "analytics/job_memory.h"
#include "exec/batch_ops.h"
#include "planner/walk.h"

namespace hopgraph::analytics {
namespace {

// The link of a job's only worker.
class DirectLink final : public JobLink {
 public:
  explicit DirectLink(const Job& job) : job_(job) {}

  Status ForEachEdgeRun(EdgeVisitor visit) override { return job_.graph.ForEachEdgeRun(visit); }
  Status Exchange(std::vector<Packet>& /*packets*/) override { return OkStatus(); }
  Status Emit(std::span<const uint64_t> cells) override { return job_.emit(cells); }
  Status Save(const Packet& /*part*/) override { return OkStatus(); }
  Status Report(const WorkerProgress& progress) override {
    return job_.report({.workers = 1, .progress = progress});
  }

 private:
  const Job& job_;
};

class InvokeStage final : public Stage {
 public:
  InvokeStage(const Invoke& call, const StageSetup& setup, const Algorithm& algorithm,
              Arguments arguments, WorkerNodes* nodes, const JobOptions& options)
      : call_(call),
        setup_(setup),
        context_(setup.site.runtime.request()),
        algorithm_(algorithm),
        arguments_(std::move(arguments)),
        nodes_(nodes),
        options_(options),
        memory_(context_.budget()),
        graph_(std::in_place, context_, setup.site.runtime.evaluation.names, memory_, algorithm,
               arguments_) {}

  Status Push(const Batch& batch) override {
    const Status status = Catch([&] {
      for (const auto& statement : call_.statements) {
        HG_RETURN_IF_ERROR(graph_->Add(batch, statement));
      }
      return OkStatus();
    });
    return WithContext(status, algorithm_.name);
  }

  Status Finish() override {
    Fanout output(setup_);
    Status downstream;  // Its errors are not the algorithm's.
    const Status status = Catch([&] {
      return Run([&](std::span<const uint64_t> cells) -> Status {
        HG_RETURN_IF_ERROR(downstream);
        HG_ASSIGN_OR_RETURN(const Batch rows, ToBatch(cells));
        return downstream = output.Push(rows);
      });
    });
    downstream.Update(output.Wait());
    graph_.reset();
    return downstream.ok() ? WithContext(status, algorithm_.name) : downstream;
  }

  bool streams() const override { return false; }

 private:
  Status Run(absl::FunctionRef<Status(std::span<const uint64_t>)> emit) {
    HG_RETURN_IF_ERROR(graph_->Finish());
    const auto report = [this](JobStatus status) {
      status.vertices = graph_->vertices().size();
      status.statements = graph_->statements();
      return options_.observe ? options_.observe(status) : OkStatus();
    };
    HG_RETURN_IF_ERROR(report({}));
    const Job job{context_, memory_, algorithm_, *graph_, options_.save_every, emit, report};
    if (nodes_ != nullptr) return RunOnNodes(job, *nodes_);
    DirectLink link(job);
    return RunWorker(context_, memory_, algorithm_, graph_->AssignmentOf(graph_->Partition(1), 0),
                     {}, link);
  }

  StatusOr<Batch> ToBatch(std::span<const uint64_t> cells) const {
    const size_t width = algorithm_.results.size();
    Batch batch{.rows = cells.size() / width};
    for (size_t i = 0; i < call_.results.size(); ++i) {
      if (!std::ranges::binary_search(setup_.step.outputs, call_.results[i])) continue;
      const ResultType type = algorithm_.results[i].type;
      Column column;
      column.Reserve(batch.rows);
      if (type == ResultType::kVertex) column.RetainOwnersOf(graph_->vertices());
      for (size_t at = i; at < batch.rows * width; at += width) {
        if (type == ResultType::kDouble) {
          column.Append(Term::Double(std::bit_cast<double>(cells[at])));
        } else if (type == ResultType::kInteger) {
          column.Append(Term::Integer(static_cast<int64_t>(cells[at])));
        } else if (cells[at] < graph_->vertices().size()) {
          column.Append(graph_->vertices()[cells[at]]);
        } else {
          return InvalidArgument("its '{}' is not a vertex", algorithm_.results[i].name);
        }
      }
      batch.Set(call_.results[i], Share(std::move(column)));
    }
    return batch;
  }

  const Invoke& call_;
  const StageSetup setup_;
  RequestContext& context_;
  const Algorithm& algorithm_;
  const Arguments arguments_;
  WorkerNodes* const nodes_;
  const JobOptions& options_;
  JobMemory memory_;
  std::optional<InputGraph> graph_;
};

struct BoundCall {
  const Algorithm* algorithm;
  Arguments arguments;
};

StatusOr<BoundCall> BindCall(const Library& library, const Invoke& call) {
  HG_ASSIGN_OR_RETURN(const Algorithm* const algorithm, library.Find(call.algorithm));
  if (call.results.size() > algorithm->results.size()) {
    return InvalidArgument("{}: it produces {} columns, not {}", algorithm->name,
                           algorithm->results.size(), call.results.size());
  }
  StatusOr<Arguments> arguments = BindArguments(*algorithm, call.arguments);
  if (!arguments.ok()) return WithContext(arguments.status(), algorithm->name);
  return BoundCall{algorithm, *std::move(arguments)};
}

struct CallChecker {
  void operator()(const auto& /*leaf*/) const {}
  // The general Walk finds this by the checker's type.
  friend void Walk(const Invoke& call, CallChecker& checker) {
    checker.status.Update(BindCall(checker.library, call).status());
  }

  const Library& library;
  Status status;
};

}  // namespace

Status CheckCalls(const Library& library, const Query& query) {
  CallChecker checker{library};
  Walk(query.relation, checker);
  return checker.status;
}

StageOr Jobs::MakeStage(const Invoke& call, const StageSetup& setup) {
  HG_ASSIGN_OR_RETURN(BoundCall bound, BindCall(library_, call));
  const EvaluationContext& evaluation = setup.site.runtime.evaluation;
  Column& markers = bound.arguments.markers;
  HG_ASSIGN_OR_RETURN(markers,
                      evaluation.names.ToIds(evaluation.request, markers, evaluation.id_limit));
  return std::make_unique<InvokeStage>(call, setup, *bound.algorithm, std::move(bound.arguments),
                                       nodes_, options_);
}

}  // namespace hopgraph::analytics
