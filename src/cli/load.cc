#include <absl/strings/ascii.h>

#include <atomic>
#include <filesystem>

#include "base/bounded_input.h"
#include "cli/commands.h"
#include "cli/database.h"
#include "cli/dgraph_format.h"
#include "cli/follow.h"
#include "cli/progress_bar.h"
#include "coordinator/dql_service.h"
#include "formats/file_iri.h"
#include "formats/growing_document.h"
#include "formats/input.h"
#include "formats/rdf_format.h"
#include "formats/rdf_reader.h"
#include "formats/table_joints.h"
#include "loader/bulk_loader.h"
#include "loader/dgraph_reader.h"
#include "server/backend.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

namespace fs = std::filesystem;

using AddQuads = std::function<Status(const Quads&)>;
using ReadDgraph = std::function<StatusOr<uint64_t>(ByteSource&, const DgraphDocument&)>;

StatusOr<Format> FormatOf(const LoadCommand& command, const std::string& path) {
  if (command.format.empty() && path == "-") return Format::kNQuads;
  const std::optional<Format> format =
      command.format.empty() ? FormatOfFileName(path) : FormatOfName(command.format);
  if (format == Format::kCsv || format == Format::kTsv) return *format;
  if (const std::optional<Format> rdf = AsRdf(format)) return *rdf;
  return InvalidArgument(
      "'{}' names no format to load; give --format nt, nq, ttl, trig, rdfxml, csv, tsv, "
      "dgraph-rdf or dgraph-json",
      command.format.empty() ? path : command.format);
}

// Calls `after_read` as the bytes of `source` pass.
class WatchedSource final : public ByteSource {
 public:
  WatchedSource(ByteSource& source, std::function<void()> after_read)
      : source_(source), after_read_(std::move(after_read)) {}

  StatusOr<size_t> Read(std::span<char> buffer) override {
    StatusOr<size_t> size = source_.Read(buffer);
    after_read_();
    return size;
  }

 private:
  ByteSource& source_;
  const std::function<void()> after_read_;
};

// Reads a command's files, one after another, each on all cores.
class FileReader {
 public:
  FileReader(const LoadCommand& command, ProgressBar& bar) : command_(command), bar_(bar) {}

  uint64_t statements() const { return statements_; }
  uint64_t bad_lines() const { return bad_lines_; }
  // After Survey. The options make this true of all files or of none.
  bool are_dgraphs() const { return are_dgraphs_; }

  // Finds a mistyped name before any work is done.
  Status Survey() {
    for (const std::string& path : command_.files) {
      std::error_code error;
      const fs::file_status status = path == "-" ? fs::file_status() : fs::status(path, error);
      if (error) return NotFound("{}: {}", path, error.message());
      if (is_directory(status)) return InvalidArgument("{} is a folder; name its files", path);
      HG_ASSIGN_OR_RETURN(const auto dgraph, DgraphFormatOfFile(path));
      are_dgraphs_ = dgraph.has_value();
      if (!dgraph) HG_RETURN_IF_ERROR(FormatOf(command_, path).status());
      if (is_regular_file(status)) {
        total_bytes_ += fs::file_size(path, error);
      } else {
        knows_total_ = false;
      }
    }
    return OkStatus();
  }

  Status ReadAll(const AddQuads& add) {
    for (const std::string& path : command_.files) HG_RETURN_IF_ERROR(Read(path, add));
    HG_ASSIGN_OR_RETURN(const std::string doubt, joints_.Doubt());
    if (!doubt.empty()) bar_.Note("warning: " + doubt);
    return OkStatus();
  }

  Status ReadAllAsDgraphs(const ReadDgraph& read) {
    for (const std::string& path : command_.files) {
      HG_ASSIGN_OR_RETURN(const auto format, DgraphFormatOfFile(path));
      const DgraphDocument document{path == "-" ? "stdin" : path, *format, BadLineHandler()};
      HG_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
      WatchedSource watched(*file, [&] { bar_.Show("reading", Fraction(file->bytes_read())); });
      HG_ASSIGN_OR_RETURN(const uint64_t count,
                          read(*Decompress(watched, CompressionOfFileName(path)), document));
      statements_ += count;
      finished_bytes_ += file->bytes_read();
    }
    return OkStatus();
  }

  // After Survey.
  Status Follow() {
    constexpr std::string_view kFollowable = "--follow takes one file of nt, nq, csv or tsv";
    if (command_.files.size() != 1 || are_dgraphs_ || command_.new_uids)
      return InvalidArgument("{}", kFollowable);
    HG_ASSIGN_OR_RETURN(const ReadOptions options, OptionsFor(command_.files[0]));
    if (!GrowingDocument::Suits(options.format)) return InvalidArgument("{}", kFollowable);
    return FollowFeed(command_, options);
  }

 private:
  StatusOr<std::optional<DgraphFormat>> DgraphFormatOfFile(const std::string& path) const {
    return DgraphFormatOf(path, command_.format, !command_.schema.empty());
  }

  std::function<Status(const Status&)> BadLineHandler() {
    if (!command_.skip_bad_lines) return nullptr;
    return [this](const Status& problem) {
      ++bad_lines_;
      bar_.Note(fmt::format("skipped {}", Message(problem)));
      return OkStatus();
    };
  }

  StatusOr<ReadOptions> OptionsFor(const std::string& path) {
    HG_ASSIGN_OR_RETURN(const Format format, FormatOf(command_, path));
    ReadOptions options{.format = format,
                        .document_name = path,
                        .base_iri = command_.base,
                        .graph = command_.graph.value_or(""),
                        .parallel = true,
                        .table = command_.table};
    options.table.joints = &joints_;
    if (path == "-") {
      options.document_name = command_.format.empty() ? "stdin (as --format nq)" : "stdin";
    } else if (options.base_iri.empty()) {
      options.base_iri = FileIri(path);
    }
    options.on_bad_line = BadLineHandler();
    return options;
  }

  Status Read(const std::string& path, const AddQuads& add) {
    HG_ASSIGN_OR_RETURN(const ReadOptions options, OptionsFor(path));
    HG_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
    const std::unique_ptr<ByteSource> plain = Decompress(*file, CompressionOfFileName(path));
    const uint64_t before = statements_;
    Status status = ReadQuads(*plain, options, [&](const Quads& quads) {
      const uint64_t statements = statements_ += quads.size();
      bar_.Show(fmt::format("read {} statements", statements), Fraction(file->bytes_read()));
      return add(quads);
    });
    finished_bytes_ += file->bytes_read();
    if (absl::IsInvalidArgument(status) && options.format == Format::kRdfXml &&
        command_.format.empty() && statements_ == before) {
      return InvalidArgument("{} (read as RDF/XML; for Dgraph's RDF, give --schema FILE)",
                             Message(status));
    }
    return status;
  }

  std::optional<double> Fraction(uint64_t bytes_of_this_file) const {
    if (!knows_total_ || total_bytes_ == 0) return std::nullopt;
    return static_cast<double>(finished_bytes_ + bytes_of_this_file) /
           static_cast<double>(total_bytes_);
  }

  const LoadCommand& command_;
  ProgressBar& bar_;
  bool are_dgraphs_ = false;
  TableJoints joints_;
  bool knows_total_ = true;
  uint64_t total_bytes_ = 0;
  uint64_t finished_bytes_ = 0;
  std::atomic<uint64_t> statements_ = 0;
  uint64_t bad_lines_ = 0;
};

BulkLoader::Progress ShownOn(ProgressBar& bar) {
  return [&bar](std::string_view phase, double done) { bar.Show(phase, done); };
}

Status LoadInBulk(BulkLoader& loader, FileReader& files, ProgressBar& bar) {
  HG_RETURN_IF_ERROR(files.ReadAll([&loader](const Quads& quads) { return loader.Add(quads); }));
  return loader.Finish(ShownOn(bar)).status();
}

StatusOr<DgraphLoadOptions> DgraphOptionsOf(const LoadCommand& command, Reservation& memory) {
  if (command.graph) return InvalidArgument("Dgraph's files go to the default graph; drop --graph");
  DgraphLoadOptions options{.schema_name = command.schema, .new_uids = command.new_uids};
  if (command.schema.empty()) return options;
  HG_ASSIGN_OR_RETURN(const auto file, InputFile::Open(command.schema));
  StatusOr<std::string> text =
      ReadAll(*Decompress(*file, CompressionOfFileName(command.schema)), memory);
  if (!text.ok()) return WithContext(text.status(), "--schema");
  options.schema = *std::move(text);
  return options;
}

// Returns the schema that the store now has.
StatusOr<SchemaChange> LoadDgraphInBulk(BulkLoader& loader, const DgraphLoadOptions& options,
                                        MemoryBudget& budget, FileReader& files, ProgressBar& bar) {
  HG_ASSIGN_OR_RETURN(const auto schema, LoadSchema::Make(options, budget));
  DgraphReader reader(
      *schema, {.new_uids = options.new_uids},
      [&loader](const dql::Edges& edges, uint64_t order) { return loader.AddEdges(edges, order); });
  HG_RETURN_IF_ERROR(files.ReadAllAsDgraphs(std::bind_front(&DgraphReader::Read, &reader)));
  HG_RETURN_IF_ERROR(loader.Finish(ShownOn(bar), schema->Change()).status());
  return schema->Change();
}

// A store builds its token indexes once it is open.
Status BuildIndexes(const LoadCommand& command, const SchemaChange& schema, MemoryBudget& budget) {
  HG_ASSIGN_OR_RETURN(const Database database, OpenDatabase(command.database, budget));
  RequestContext context(budget);
  return AwaitIndexes(context, *database.cluster, schema);
}

Status LoadDgraphFiles(const LoadCommand& command, MemoryBudget& budget, FileReader& files,
                       ProgressBar& bar) {
  Reservation memory(budget);
  HG_ASSIGN_OR_RETURN(const DgraphLoadOptions options, DgraphOptionsOf(command, memory));
  if (!command.database.data.empty()) {
    HG_ASSIGN_OR_RETURN(auto loader, BulkLoader::Open(command.database.data, budget));
    if (loader) {
      HG_ASSIGN_OR_RETURN(const auto schema,
                          LoadDgraphInBulk(*loader, options, budget, files, bar));
      loader.reset();
      bar.Show("building indexes", std::nullopt);
      return WithContext(BuildIndexes(command, schema, budget),
                         "the data is loaded, but its indexes are not yet built");
    }
  }
  HG_ASSIGN_OR_RETURN(const Database database, OpenDatabase(command.database, budget));
  RequestContext context(budget);
  HG_ASSIGN_OR_RETURN(const auto load, database.dql->BeginLoad(context, options));
  HG_RETURN_IF_ERROR(files.ReadAllAsDgraphs(std::bind_front(&DgraphLoad::Read, load.get())));
  bar.Show("committing", std::nullopt);
  return load->Commit();
}

Status LoadFiles(const LoadCommand& command, FileReader& files, ProgressBar& bar) {
  HG_ASSIGN_OR_RETURN(const GraphTarget target, TargetOfOption(command.graph));
  if (!command.base.empty()) HG_RETURN_IF_ERROR(WithContext(CheckIri(command.base), "--base"));
  HG_RETURN_IF_ERROR(files.Survey());
  if (command.follow) return files.Follow();
  MemoryBudget budget(command.database.memory);
  if (files.are_dgraphs()) return LoadDgraphFiles(command, budget, files, bar);
  if (command.new_uids) return InvalidArgument("--new-uids is for Dgraph's files");
  if (!command.database.data.empty()) {
    HG_ASSIGN_OR_RETURN(const auto loader, BulkLoader::Open(command.database.data, budget));
    if (loader) return LoadInBulk(*loader, files, bar);
  }
  HG_ASSIGN_OR_RETURN(const Database database, OpenDatabase(command.database, budget));
  RequestContext context(budget);
  HG_ASSIGN_OR_RETURN(const auto load, database.coordinator->BeginLoad(context, target, false));
  HG_RETURN_IF_ERROR(files.ReadAll([&load](const Quads& quads) { return load->Add(quads); }));
  bar.Show("committing", std::nullopt);
  return load->Commit();
}

std::string Counted(uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

Status Run(const LoadCommand& command) {
  const auto start = std::chrono::steady_clock::now();
  ProgressBar bar;
  FileReader files(command, bar);
  HG_RETURN_IF_ERROR(LoadFiles(command, files, bar));
  if (command.follow) return OkStatus();
  const Seconds time = std::chrono::steady_clock::now() - start;
  std::string summary =
      fmt::format("loaded {} in {:.2f} s", Counted(files.statements(), "statement"), time.count());
  if (command.skip_bad_lines) summary += "; skipped " + Counted(files.bad_lines(), "bad line");
  bar.Note(summary);
  return OkStatus();
}

}  // namespace hopgraph
