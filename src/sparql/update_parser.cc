#include "sparql/update_parser.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <array>
#include <utility>

#include "sparql/query_parser.h"
#include "sparql/template_builder.h"
#include "sparql/triples_parser.h"
#include "term/iri.h"

namespace hopgraph::sparql {
namespace {

// Turns the triples of INSERT DATA and DELETE DATA into columns, for TriplesParser.
class DataBuilder {
 public:
  using Node = Term;
  static constexpr bool kAllowsPaths = false;

  explicit DataBuilder(TermReader& in) : in_(in) {}

  // Adds one operation's statements to `quads`.
  void Parse(Quads& quads, bool allows_blank_nodes) {
    for (Column* column : ColumnsOf(quads)) {
      column->Retain(in_.arena());
    }
    quads_ = &quads;
    allows_blank_nodes_ = allows_blank_nodes;
    ++operation_;
    ParseQuads(in_, *this);
  }

  static Term Constant(Term term) { return term; }
  static Term Link(Term predicate) { return predicate; }
  Term ReadVerb() { return in_.At(TokenType::kVariable) ? Variable() : in_.ReadPredicate(); }

  Term Variable() {
    in_.Fail("INSERT DATA and DELETE DATA cannot hold variables");
    return {};
  }

  Term Anonymous() {
    if (!allows_blank_nodes_) in_.Fail("DELETE DATA cannot hold blank nodes");
    if (blank_prefix_.empty()) blank_prefix_ = FreshBlankPrefix();
    return in_.Name(blank_prefix_ + std::to_string(blank_nodes_++));
  }

  Term Labelled(std::string_view label) {
    const auto [entry, is_new] = labels_.try_emplace(label);
    if (is_new) {
      entry->second = {Anonymous(), operation_};
      in_.Charge(2 * sizeof(*entry));
    }
    if (entry->second.operation != operation_) {
      in_.Fail(fmt::format("_:{} is already used in an earlier operation", label));
    }
    return entry->second.node;
  }

  void Add(Term subject, Term predicate, Term object) {
    if (subject.is_literal()) in_.Fail("the subject of this statement is a literal");
    quads_->subjects.Append(subject);
    quads_->predicates.Append(predicate);
    quads_->objects.Append(object);
    quads_->graphs.Append(graph);
    in_.Charge(4 * sizeof(Term));
  }

  Term graph;

 private:
  struct Label {
    Term node;
    size_t operation = 0;
  };

  TermReader& in_;
  Quads* quads_ = nullptr;
  bool allows_blank_nodes_ = false;
  size_t operation_ = 0;
  std::string blank_prefix_;
  size_t blank_nodes_ = 0;
  absl::flat_hash_map<std::string_view, Label> labels_;
};

class UpdateParser {
 public:
  UpdateParser(TermReader& in, const Dataset& protocol) : in_(in), protocol_(protocol), data_(in) {}

  Update Parse() && {
    while (!in_.At(TokenType::kEnd)) {
      ParseOperation();
      if (!in_.Accept(";") && !in_.At(TokenType::kEnd)) in_.FailExpecting("';'");
      in_.ReadPrologue();
    }
    return {std::move(operations_)};
  }

 private:
  void ParseOperation() {
    const size_t start = in_.offset();
    const bool inserts = in_.Accept("INSERT");
    if ((inserts || in_.Accept("DELETE")) && in_.Accept("DATA")) {
      data_.Parse(inserts ? DataOf<InsertData>() : DataOf<DeleteData>(), inserts);
      return;
    }
    in_.Rewind(start);
    Add(ParseOperationWithoutData());
  }

  void Add(Operation operation) {
    operations_.push_back(std::move(operation));
    in_.Charge(2 * sizeof(Operation));
  }

  // Consecutive operations of one kind have the effect of a single one, which is cheaper.
  template <class Data>
  Quads& DataOf() {
    if (operations_.empty() || !std::holds_alternative<Data>(operations_.back())) Add(Data{});
    return std::get<Data>(operations_.back()).quads;
  }

  Operation ParseOperationWithoutData() {
    if (in_.At("INSERT") || in_.At("DELETE") || in_.At("WITH")) return ParseModify();
    if (in_.Accept("LOAD")) return ParseLoad();
    if (in_.Accept("CLEAR")) return ParseClear(/*drop=*/false);
    if (in_.Accept("DROP")) return ParseClear(/*drop=*/true);
    if (in_.Accept("ADD")) return ParseTransfer(TransferGraph::Type::kAdd);
    if (in_.Accept("COPY")) return ParseTransfer(TransferGraph::Type::kCopy);
    if (in_.Accept("MOVE")) return ParseTransfer(TransferGraph::Type::kMove);
    if (!in_.Accept("CREATE")) {
      in_.FailExpecting("INSERT, DELETE, WITH, LOAD, CLEAR, DROP, CREATE, ADD, COPY or MOVE");
    }
    const bool silent = in_.Accept("SILENT");
    return CreateGraph{ReadGraph(), silent};
  }

  OwnedTerm ReadGraph() {
    in_.Expect("GRAPH");
    return OwnedTerm(in_.ReadIri());
  }

  OwnedTerm ReadGraphOrDefault() {
    if (in_.Accept("DEFAULT")) return {};
    if (!in_.Accept("GRAPH") && !in_.AtIri()) in_.FailExpecting("DEFAULT, GRAPH or an IRI");
    return OwnedTerm(in_.ReadIri());
  }

  Operation ParseLoad() {
    LoadDocument load{.silent = in_.Accept("SILENT")};
    load.iri = in_.ReadIri().text().value();
    if (in_.Accept("INTO")) load.graph = ReadGraph();
    return load;
  }

  Operation ParseClear(bool drop) {
    const bool silent = in_.Accept("SILENT");
    if (in_.At("GRAPH")) return ClearGraph{ReadGraph(), drop, silent};
    const ClearGraphs clear{.default_graph = in_.At("DEFAULT") || in_.At("ALL"),
                            .named_graphs = in_.At("NAMED") || in_.At("ALL"),
                            .drop = drop};
    if (!clear.default_graph && !clear.named_graphs) {
      in_.FailExpecting("GRAPH, DEFAULT, NAMED or ALL");
    }
    in_.Advance();
    return clear;
  }

  Operation ParseTransfer(TransferGraph::Type type) {
    TransferGraph transfer{.type = type, .silent = in_.Accept("SILENT")};
    transfer.from = ReadGraphOrDefault();
    in_.Expect("TO");
    transfer.to = ReadGraphOrDefault();
    return transfer;
  }

  Operation ParseModify() {
    const size_t start = in_.offset();
    const OwnedTerm with = in_.Accept("WITH") ? OwnedTerm(in_.ReadIri()) : OwnedTerm();
    const bool has_with = with.get().bound();
    if (!in_.At("INSERT") && !in_.At("DELETE")) in_.FailExpecting("DELETE or INSERT");
    QueryParser parser(in_);
    TemplateBuilder builder(in_, parser);
    builder.graph = with;
    const auto parse_template = [&](bool allows_blank_nodes) {
      builder.allows_blank_nodes = allows_blank_nodes;
      ParseQuads(in_, builder);
      return builder.TakeTemplate();
    };

    Modify modify;
    bool is_short_form = false;
    if (in_.Accept("DELETE")) {
      is_short_form = !has_with && in_.Accept("WHERE");
      modify.erase = parse_template(false);
    }
    Dataset own;
    Relation where;
    if (is_short_form) {
      where = builder.AsPatterns(modify.erase);
    } else {
      if (in_.Accept("INSERT")) modify.insert = parse_template(true);
      own = ParseDataset(in_, "USING");
      in_.Expect("WHERE");
      where = parser.ParseGroup();
    }
    if (!protocol_.empty() && (has_with || !own.empty())) {
      in_.FailAt(start, "USING and WITH cannot be used when the request itself names a dataset");
    }
    if (has_with && own.empty()) SetActiveGraph(where, NamedGraph(with));
    where.clauses.emplace_back(Project{builder.outputs()});
    modify.where =
        parser.Finish(std::move(where), builder.outputs(), own.empty() ? protocol_ : own);
    return modify;
  }

  TermReader& in_;
  const Dataset& protocol_;
  DataBuilder data_;
  std::vector<Operation> operations_;
};

}  // namespace

bool AtOperation(const TermReader& in) {
  constexpr auto kKeywords = std::to_array<std::string_view>(
      {"INSERT", "DELETE", "WITH", "LOAD", "CLEAR", "DROP", "CREATE", "ADD", "COPY", "MOVE"});
  return std::ranges::any_of(kKeywords, [&](std::string_view keyword) { return in.At(keyword); });
}

Update ParseUpdate(TermReader& in, const Dataset& protocol) {
  return UpdateParser(in, protocol).Parse();
}

}  // namespace hopgraph::sparql
