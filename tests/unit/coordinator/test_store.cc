#include "test_store.h"

#include <absl/strings/str_replace.h>

#include <cstdlib>
#include <mutex>

#include "cluster/roles.h"
#include "formats/rdf_reader.h"
#include "status_matchers.h"

namespace hopgraph {
namespace {

constexpr const char* kPrologue = "PREFIX : <http://e/> ";

std::string Brief(Term term) {
  if (!term.bound()) return "-";
  if (term.is_blank_name()) return "_";
  if (term.kind == Kind::kInteger) return std::to_string(term.signed_value());
  if (term.kind != Kind::kName) return ToString(term);
  return absl::StrReplaceAll(std::string(term.text().value()), {{"http://e/", ":"}});
}

class LineSink final : public ResultSink {
 public:
  Status Boolean(bool value) override { return Add(value ? "true" : "false"); }
  Status BeginTable(std::span<const std::string> /*variables*/) override { return OkStatus(); }
  Status BeginGraph() override { return OkStatus(); }
  Status End() override { return OkStatus(); }

  Status Rows(std::span<const Column> columns, size_t count) override {
    for (size_t row = 0; row < count; ++row) {
      std::string line;
      for (const Column& column : columns) line += (line.empty() ? "" : " ") + Brief(column[row]);
      HG_RETURN_IF_ERROR(Add(line.empty() ? "()" : line));
    }
    return OkStatus();
  }

  Status Statements(const Quads& quads) override {
    for (size_t row = 0; row < quads.size(); ++row) {
      const Term graph = quads.graphs[row];
      HG_RETURN_IF_ERROR(
          Add(fmt::format("{} {} {}{}", Brief(quads.subjects[row]), Brief(quads.predicates[row]),
                          Brief(quads.objects[row]), graph.bound() ? " " + Brief(graph) : "")));
    }
    return OkStatus();
  }

  Lines lines;

 private:
  Status Add(std::string line) {
    const std::lock_guard lock(mutex_);
    lines.push_back(std::move(line));
    return OkStatus();
  }

  std::mutex mutex_;
};

RequestContext::Clock::time_point Deadline() {
  return RequestContext::Clock::now() + std::chrono::minutes(1);
}

}  // namespace

TestStore::TestStore() {
  std::string name = std::filesystem::temp_directory_path() / "hopgraph-coordinator-XXXXXX";
  HG_CHECK(mkdtemp(name.data()) != nullptr);
  folder_ = name;
  cluster_ = Unwrap(OpenLocalCluster(folder_, budget_));
  coordinator_ = Coordinator::Make(*cluster_, nullptr);
}

TestStore::~TestStore() {
  coordinator_.reset();
  cluster_.reset();
  std::filesystem::remove_all(folder_);
}

StatusOr<Lines> TestStore::Run(const std::string& text, SparqlRequest request,
                               Coordinator* through) {
  const std::string whole = kPrologue + text;
  request.text = whole;
  RequestContext context(budget_, Deadline());
  LineSink sink;
  Coordinator& coordinator = through != nullptr ? *through : *coordinator_;
  HG_RETURN_IF_ERROR(coordinator.Sparql(context, request, sink).status());
  return sink.lines;
}

StatusOr<Lines> TestStore::Export(const GraphTarget& target) {
  RequestContext context(budget_, Deadline());
  LineSink sink;
  HG_RETURN_IF_ERROR(coordinator_->Export(context, target, sink));
  return sink.lines;
}

Status TestStore::LoadTriG(const std::string& text, const GraphTarget& target, bool replace) {
  const std::string whole = kPrologue + text;
  StringSource source(whole);
  RequestContext context(budget_, Deadline());
  HG_ASSIGN_OR_RETURN(const auto load, coordinator_->BeginLoad(context, target, replace));
  HG_RETURN_IF_ERROR(ReadQuads(source, {.format = Format::kTriG, .graph = target.iri},
                               [&](const Quads& quads) { return load->Add(quads); }));
  return load->Commit();
}

}  // namespace hopgraph
