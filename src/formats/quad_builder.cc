#include "formats/quad_builder.h"

#include <charconv>
#include <memory>
#include <utility>

#include "term/vocabulary.h"

namespace hopgraph {

QuadBuilder::QuadBuilder(std::string graph, std::string blank_prefix)
    : graph_(std::move(graph)),
      blank_prefix_size_(blank_prefix.size()),
      blank_name_(std::move(blank_prefix)) {
  Start();
}

Term QuadBuilder::NumberedBlank(uint64_t number) {
  std::array<char, 24> label = {'-'};  // No label in a document starts with it.
  return Blank(
      {label.data(), std::to_chars(label.data() + 1, label.data() + label.size(), number).ptr});
}

void QuadBuilder::Reify(Term node, Term subject, Term predicate, Term object) {
  Add(node, RecurringName(rdf::kType), RecurringName(rdf::kStatement));
  Add(node, RecurringName(rdf::kSubject), subject);
  Add(node, RecurringName(rdf::kPredicate), predicate);
  Add(node, RecurringName(rdf::kObject), object);
}

Quads QuadBuilder::Take() {
  Quads taken = std::exchange(quads_, {});
  for (Column* column : {&taken.subjects, &taken.predicates, &taken.graphs}) {
    column->RetainOwnersOf(taken.objects);
  }
  Start();
  for (Column* column : ColumnsOf(quads_)) {
    column->Reserve(taken.size() + taken.size() / 8);
  }
  return taken;
}

Term QuadBuilder::CarryOver(Term term) {
  full_bytes_ += TextBytes(term);
  return arena_->Copy(term);
}

void QuadBuilder::Start() {
  full_bytes_ = kFullBytes;
  arena_ = &quads_.objects.arena();
  recent_.fill({});
  default_graph_ = graph_.empty() ? Term() : Name(graph_);
}

Status QuadEmitter::Emit(Quads quads) {
  if (helpers_.failed()) return helpers_.Wait();
  if (quads.empty()) return OkStatus();
  const auto batch = std::make_shared<Quads>(std::move(quads));
  const auto emit = [this, batch] { return emit_(std::move(*batch)); };
  return parallel_ && helpers_.TryRun(emit) ? OkStatus() : emit();
}

Status QuadEmitter::Finish(Quads quads) {
  if (!quads.empty()) HG_RETURN_IF_ERROR(emit_(std::move(quads)));
  return helpers_.Wait();
}

}  // namespace hopgraph
