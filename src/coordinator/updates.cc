#include "coordinator/updates.h"

#include <mutex>

#include "coordinator/graph_queries.h"
#include "coordinator/node_columns.h"
#include "coordinator/template_filler.h"

namespace hopgraph {
namespace {

// The statements that one operation erases or inserts, held until it has read all that it reads.
// Add is thread-safe.
class Gathered {
 public:
  explicit Gathered(RequestContext& context) : context_(context), memory_(context.budget()) {}

  Status Add(const Quads& quads) {
    HG_RETURN_IF_ERROR(context_.Check());
    const std::lock_guard lock(mutex_);
    AppendQuads(quads, quads_);
    return WithContext(memory_.Resize(quads_.bytes()), "gathering the update's statements");
  }
  Quads& quads() { return quads_; }

 private:
  RequestContext& context_;
  std::mutex mutex_;
  Reservation memory_;
  Quads quads_;
};

// All erasures come before all insertions, and neither affects the rows of `where`.
Status Modify(Transaction& transaction, const Query& where, const sparql::Template& erase,
              const sparql::Template& insert) {
  RequestContext& context = transaction.context();
  TemplateFiller erase_filler(erase);
  TemplateFiller insert_filler(insert);
  Gathered erased(context);
  Gathered inserted(context);
  HG_RETURN_IF_ERROR(
      transaction.Run(where, [&](std::span<const Column* const> columns, size_t count) -> Status {
        HG_RETURN_IF_ERROR(
            erase_filler.Fill(columns, count, [&](const Quads& q) { return erased.Add(q); }));
        return insert_filler.Fill(columns, count, [&](const Quads& q) { return inserted.Add(q); });
      }));
  HG_RETURN_IF_ERROR(transaction.Erase(erased.quads()));

  Quads& quads = inserted.quads();
  HG_ASSIGN_OR_RETURN(Names* const names, transaction.names());
  const std::array<const Column*, 1> predicates = {&quads.predicates};
  HG_ASSIGN_OR_RETURN(const std::vector<Column> named, NameColumns(context, *names, predicates));
  DropBlankPredicates(named[0], quads);
  return transaction.Insert(quads);
}

class OperationRunner {
 public:
  OperationRunner(Transaction& transaction, RemoteSources* remote)
      : transaction_(transaction), remote_(remote) {}

  Status operator()(const sparql::InsertData& data) { return transaction_.Insert(data.quads); }
  Status operator()(const sparql::DeleteData& data) { return transaction_.Erase(data.quads); }

  Status operator()(const sparql::Modify& modify) {
    return Modify(transaction_, modify.where, modify.erase, modify.insert);
  }

  Status operator()(const sparql::LoadDocument& load) {
    Gathered document(transaction_.context());
    if (const Status fetched = Fetch(load, document); !fetched.ok()) {
      if (load.silent) return transaction_.context().Check();
      return WithContext(fetched, fmt::format("LOAD <{}>", load.iri));
    }
    HG_RETURN_IF_ERROR(Create(load.graph));
    return transaction_.Insert(document.quads());
  }

  Status operator()(const sparql::ClearGraph& clear) {
    HG_ASSIGN_OR_RETURN(const bool exists, transaction_.GraphExists(clear.graph));
    if (!exists) return clear.silent ? OkStatus() : NoSuchGraph(clear.graph);
    return clear.drop ? Drop(clear.graph) : EmptyGraph(transaction_, clear.graph);
  }

  Status operator()(const sparql::ClearGraphs& clear) {
    return transaction_.Apply({.clear_default_graph = clear.default_graph,
                               .clear_named_graphs = clear.named_graphs,
                               .clear_registry = clear.named_graphs && clear.drop});
  }

  Status operator()(const sparql::CreateGraph& create) {
    if (!create.silent) {
      HG_ASSIGN_OR_RETURN(const bool exists, transaction_.GraphExists(create.graph));
      if (exists) {
        return AlreadyExists("the graph <{}> already exists", create.graph.get().text().value());
      }
    }
    return Create(create.graph);
  }

  Status operator()(const sparql::TransferGraph& transfer) {
    using Type = sparql::TransferGraph::Type;
    if (transfer.from == transfer.to) return OkStatus();
    if (transfer.from.get().bound()) {
      HG_ASSIGN_OR_RETURN(const bool exists, transaction_.GraphExists(transfer.from));
      if (!exists) return transfer.silent ? OkStatus() : NoSuchGraph(transfer.from);
    }
    if (transfer.type != Type::kAdd) HG_RETURN_IF_ERROR(EmptyGraph(transaction_, transfer.to));
    HG_RETURN_IF_ERROR(Modify(transaction_, StatementsIn(ScopeOfGraph(transfer.from)), {},
                              StatementsTo(transfer.to)));
    HG_RETURN_IF_ERROR(Create(transfer.to));
    return transfer.type == Type::kMove ? Drop(transfer.from) : OkStatus();
  }

 private:
  Status Fetch(const sparql::LoadDocument& load, Gathered& document) {
    if (remote_ == nullptr) return PermissionDenied("this server may not fetch documents");
    const Term graph = load.graph.get();
    return remote_->Fetch(transaction_.context(), load.iri,
                          graph.bound() ? graph.text().value() : "",
                          [&](const Quads& quads) { return document.Add(quads); });
  }

  // The default graph always exists, so it is neither created nor removed.
  Status Create(const OwnedTerm& graph) {
    return graph.get().bound() ? transaction_.Insert(RegistryEntry(graph.get())) : OkStatus();
  }
  Status Drop(const OwnedTerm& graph) {
    HG_RETURN_IF_ERROR(EmptyGraph(transaction_, graph));
    return graph.get().bound() ? transaction_.Erase(RegistryEntry(graph.get())) : OkStatus();
  }

  Transaction& transaction_;
  RemoteSources* remote_;
};

}  // namespace

Status RunOperation(Transaction& transaction, const sparql::Operation& operation,
                    RemoteSources* remote) {
  return std::visit(OperationRunner(transaction, remote), operation);
}

Status EmptyGraph(Transaction& transaction, const OwnedTerm& graph) {
  if (!graph.get().bound()) return transaction.Apply({.clear_default_graph = true});
  return Modify(transaction, StatementsIn(ScopeOfGraph(graph)), StatementsTo(graph), {});
}

}  // namespace hopgraph
