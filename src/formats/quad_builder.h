// Where the readers put what they parse.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "base/parallel.h"
#include "formats/rdf_reader.h"
#include "term/quads.h"

namespace hopgraph {

// Collects one batch of statements, whose four columns share one arena. The terms that it makes
// belong to the batch: they are gone once what Take returns is.
class QuadBuilder {
 public:
  // `graph` is as in ReadOptions. All builders of one document share `blank_prefix`.
  QuadBuilder(std::string graph, std::string blank_prefix);

  TextArena& arena() { return *arena_; }
  Term default_graph() const { return default_graph_; }

  Term Name(std::string_view iri) { return arena_->Make(Kind::kName, iri); }
  // For names that recur, such as predicates: most calls return an earlier term, which saves both
  // this copy and the consumer's look-up.
  Term RecurringName(std::string_view iri) {
    uint64_t ending = 0;
    if (iri.size() >= sizeof ending) {
      std::memcpy(&ending, iri.data() + iri.size() - sizeof ending, sizeof ending);
    }
    Term& slot = recent_[MixBits(ending + iri.size()) % recent_.size()];
    if (!slot.bound() || slot.text().value() != iri) slot = Name(iri);
    return slot;
  }
  // `label` must be one that N-Triples allows.
  Term Blank(std::string_view label) {
    blank_name_.resize(blank_prefix_size_);
    return Name(blank_name_.append(label));
  }
  // The blank node of this number, which differs from every labelled one.
  Term NumberedBlank(uint64_t number);

  void Add(Term subject, Term predicate, Term object, Term graph) {
    quads_.subjects.Append(subject);
    quads_.predicates.Append(predicate);
    quads_.objects.Append(object);
    quads_.graphs.Append(graph);
  }
  void Add(Term subject, Term predicate, Term object) {
    Add(subject, predicate, object, default_graph_);
  }
  // Describes a statement as the rdf:Statement `node`.
  void Reify(Term node, Term subject, Term predicate, Term object);
  bool full() const { return quads_.size() >= kFullRows || arena_->bytes() >= full_bytes_; }
  // Returns the batch and starts another.
  Quads Take();
  // Copies a term of the batch just taken. Its text does not count towards a full batch.
  Term CarryOver(Term term);

 private:
  static constexpr size_t kFullRows = 8192;
  static constexpr size_t kFullBytes = 4 << 20;

  void Start();

  const std::string graph_;
  const size_t blank_prefix_size_;
  std::string blank_name_;
  Quads quads_;
  TextArena* arena_ = nullptr;
  size_t full_bytes_ = 0;
  Term default_graph_;
  std::array<Term, 256> recent_;
};

// Hands on the batches of a reader that parses on one thread: with ReadOptions::parallel, to an
// idle core, so that parsing and consuming overlap.
class QuadEmitter {
 public:
  QuadEmitter(const ReadOptions& options, const EmitQuads& emit)
      : parallel_(options.parallel), emit_(emit) {}

  Status Emit(Quads quads);
  // Emits the last batch and waits for the others.
  Status Finish(Quads quads);

 private:
  const bool parallel_;
  const EmitQuads& emit_;
  TaskGroup helpers_;
};

}  // namespace hopgraph
