#include "loader/intake.h"

#include <algorithm>
#include <utility>

#include "loader/edge_settler.h"
#include "loader/name_table.h"

namespace hopgraph::loader {
namespace {

// How many statements are taken between looks at the size of a run.
constexpr size_t kSliceRows = 8192;
// Runs are the tasks of the next phase, so none may be much longer than the others.
constexpr size_t kLongestRun = size_t{4} << 20;

Status CheckTerms(const Quads& quads) {
  constexpr KindSet kName = KindBit(Kind::kName);
  constexpr KindSet kUnbound = KindBit(Kind::kUnbound);
  constexpr KindSet kInternal = KindBit(Kind::kNode) | KindBit(Kind::kDigest);
  if (((quads.subjects.kinds() | quads.predicates.kinds()) & ~kName) != 0 ||
      (quads.graphs.kinds() & ~(kName | kUnbound)) != 0 ||
      (quads.objects.kinds() & (kUnbound | kInternal)) != 0) {
    return InvalidArgument("a load takes names, and literals only as objects");
  }
  return OkStatus();
}

}  // namespace

// Writes one run after another. One thread uses it at a time.
class Intake::Worker {
 public:
  Worker(Intake& intake, SpillWriter statements, SpillWriter names)
      : intake_(intake),
        table_(intake.workspace_.worker_bytes),
        statements_(std::move(statements)),
        names_(std::move(names)) {}

  Status Add(const Quads& quads) {
    for (size_t begin = 0; begin < quads.size(); begin += kSliceRows) {
      const size_t end = std::min(begin + kSliceRows, quads.size());
      HG_RETURN_IF_ERROR(
          AddSlice({quads.subjects.Slice(begin, end), quads.predicates.Slice(begin, end),
                    quads.objects.Slice(begin, end), quads.graphs.Slice(begin, end)}));
      rows_ += end - begin;
      if (table_.full() || rows_ >= kLongestRun) HG_RETURN_IF_ERROR(EndRun());
    }
    return OkStatus();
  }

  Status Declare(const Column& names, std::vector<uint32_t>& numbers) {
    table_.Intern(names, predicates_);
    for (size_t row = 0; row < names.size(); ++row) {
      HG_ASSIGN_OR_RETURN(numbers.emplace_back(), intake_.NumberPredicate(names[row]));
      table_[predicates_[row]].facts.predicate = numbers.back();
    }
    return OkStatus();
  }

  Status EndRun() {
    rows_ = 0;
    if (table_.size() == 0) return OkStatus();
    Run run = {.name_count = table_.size()};
    HG_ASSIGN_OR_RETURN(run.statements, statements_.Finish());
    HG_RETURN_IF_ERROR(table_.WriteSorted(names_));
    HG_ASSIGN_OR_RETURN(run.names, names_.Finish());

    const std::lock_guard lock(intake_.mutex_);
    intake_.input_.runs.push_back(std::move(run));
    for (size_t number = 0; number < counts_.size(); ++number) {
      const Counts counts = std::exchange(counts_[number], {});
      PredicateFacts& total = intake_.input_.predicates[number];
      total.default_rows += counts.default_rows;
      total.named_rows += counts.named_rows;
      total.text_bytes += counts.text_bytes;
      total.has_facets |= counts.has_facets;
    }
    return OkStatus();
  }

 private:
  struct Counts {
    uint32_t default_rows = 0;
    uint32_t named_rows = 0;
    uint64_t text_bytes = 0;
    bool has_facets = false;
  };

  Term Local(NameTable::Handle handle) { return Term::Node(table_[handle].facts.local_id); }

  void Append(Quads& out, Term subject, uint32_t predicate, Term object, Term graph) {
    out.subjects.Append(subject);
    out.predicates.Append(Term::Node(predicate));
    out.objects.Append(object);
    out.graphs.Append(graph);
    if (predicate >= counts_.size()) counts_.resize(predicate + 1);
    Counts& counts = counts_[predicate];
    ++(IsGraph(graph) ? counts.named_rows : counts.default_rows);
    counts.text_bytes += TextBytes(object) + TextBytes(graph);
    counts.has_facets |= graph.kind == Kind::kString;
  }

  Status AddSlice(const Quads& quads) {
    table_.Intern(quads.subjects, subjects_);
    table_.Intern(quads.predicates, predicates_);
    table_.Intern(quads.objects, objects_);
    table_.Intern(quads.graphs, graphs_);
    Quads local;
    for (size_t row = 0; row < quads.size(); ++row) {
      uint32_t& predicate = table_[predicates_[row]].facts.predicate;
      if (predicate == kNoPredicate) [[unlikely]] {
        HG_ASSIGN_OR_RETURN(predicate, intake_.NumberPredicate(quads.predicates[row]));
      }
      Term subject = quads.subjects[row];
      if (subject.kind == Kind::kName) {
        table_[subjects_[row]].facts.predicate_set |= uint64_t{1} << PredicateBit(predicate);
        subject = Local(subjects_[row]);
      }
      const Term object = quads.objects[row];
      const Term graph = IsGraph(quads.graphs[row]) ? Local(graphs_[row]) : quads.graphs[row];
      Append(local, subject, predicate, object.kind == Kind::kName ? Local(objects_[row]) : object,
             graph);
      if (IsGraph(graph) && !std::exchange(table_[graphs_[row]].is_graph, true)) {
        Append(local, graph, kRegistryPredicate, Term::Boolean(true), Term());
      }
    }
    EncodeQuads(local, statements_.out());
    return statements_.EndRecord();
  }

  Intake& intake_;
  NameTable table_;
  SpillWriter statements_;
  SpillWriter names_;
  size_t rows_ = 0;             // Of the open run.
  std::vector<Counts> counts_;  // Of the open run, by predicate number.
  Buffer<NameTable::Handle> subjects_, predicates_, objects_, graphs_;
};

Intake::Intake(const Workspace& workspace)
    : workspace_(workspace), predicate_memory_(workspace.budget) {
  input_.predicates.push_back({.id = kGraphRegistry});
}

Intake::~Intake() = default;

StatusOr<uint32_t> Intake::NumberPredicate(Term name) {
  const std::lock_guard lock(mutex_);
  if (const auto known = predicate_numbers_.find(name); known != predicate_numbers_.end()) {
    return known->second;
  }
  const size_t bytes = name.text().footprint() + 2 * sizeof(PredicateFacts);
  HG_RETURN_IF_ERROR(WithContext(predicate_memory_.Grow(bytes), "too many predicates"));
  const auto number = static_cast<uint32_t>(input_.predicates.size());
  input_.predicates.push_back({.name = predicate_names_.Copy(name)});
  predicate_numbers_.emplace(input_.predicates.back().name, number);
  return number;
}

StatusOr<std::unique_ptr<Intake::Worker>> Intake::TakeWorker() {
  std::unique_lock lock(mutex_);
  worker_returned_.wait(
      lock, [this] { return !idle_workers_.empty() || worker_count_ < workspace_.workers; });
  if (idle_workers_.empty()) {
    HG_ASSIGN_OR_RETURN(SpillWriter statements, workspace_.NewSpillFile());
    HG_ASSIGN_OR_RETURN(SpillWriter names, workspace_.NewSpillFile());
    ++worker_count_;
    return std::make_unique<Worker>(*this, std::move(statements), std::move(names));
  }
  std::unique_ptr<Worker> worker = std::move(idle_workers_.back());
  idle_workers_.pop_back();
  return worker;
}

Status Intake::ReserveUids(const Quads& quads) {
  const std::lock_guard lock(mutex_);
  input_.blank_nodes_get_uids = true;
  for (const Column* column : {&quads.subjects, &quads.objects}) {
    NodeId previous = 0;
    for (size_t row = 0; row < column->size(); ++row) {
      const Term node = (*column)[row];
      if (node.kind != Kind::kNode || node.payload == std::exchange(previous, node.payload))
        continue;
      const Uid uid = UidOfNode(node.payload);
      if (!IsUidNode(node.payload)) {
        return InvalidArgument(
            "the uid {:#x} is too high: those from {:#x} up belong to nodes that "
            "have an IRI",
            uid, UidOfNode(0));
      }
      input_.uids.free.Remove(uid);
      highest_uid_ = std::max(highest_uid_, uid);
      ++input_.uids.count;
    }
  }
  return OkStatus();
}

Status Intake::Add(const Quads& quads, bool marked) {
  return WithWorker([&](Worker& worker) {
    HG_RETURN_IF_ERROR(marked ? ReserveUids(quads) : CheckTerms(quads));
    return worker.Add(quads);
  });
}

StatusOr<std::vector<uint32_t>> Intake::Declare(const Column& names) {
  std::vector<uint32_t> numbers;
  HG_RETURN_IF_ERROR(WithWorker([&](Worker& worker) { return worker.Declare(names, numbers); }));
  return numbers;
}

Status Intake::WithWorker(absl::FunctionRef<Status(Worker&)> use) {
  auto worker = TakeWorker();
  const Status status = worker.ok() ? use(**worker) : worker.status();
  const std::lock_guard lock(mutex_);
  if (worker.ok()) idle_workers_.push_back(*std::move(worker));
  worker_returned_.notify_one();
  status_.Update(status);
  return status_;
}

StatusOr<Input> Intake::Finish() {
  HG_RETURN_IF_ERROR(std::exchange(status_, FailedPrecondition("the load is already finished")));
  const auto workers = std::move(idle_workers_);
  worker_count_ = 0;
  HG_RETURN_IF_ERROR(
      workspace_.ForEach(workers.size(), [&](size_t i) { return workers[i]->EndRun(); }));
  predicate_numbers_ = {};
  input_.uids.count = std::min(input_.uids.count, highest_uid_);  // Repeats were counted too.
  return std::move(input_);
}

}  // namespace hopgraph::loader
