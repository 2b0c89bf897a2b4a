#include <absl/strings/ascii.h>

#include <atomic>
#include <filesystem>

#include "cli/commands.h"
#include "cli/database.h"
#include "cli/progress_bar.h"
#include "formats/input.h"
#include "formats/rdf_reader.h"
#include "loader/bulk_loader.h"
#include "server/backend.h"
#include "server/rdf_format.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

namespace fs = std::filesystem;

using AddQuads = std::function<Status(const Quads&)>;

std::string FileIri(const std::string& path) {
  std::string iri = "file://";
  std::error_code ignored;
  for (const char c : fs::absolute(path, ignored).lexically_normal().string()) {
    if (absl::ascii_isalnum(c) || std::string_view("/-._~").find(c) != std::string_view::npos) {
      iri += c;
    } else {
      iri += fmt::format("%{:02X}", static_cast<uint8_t>(c));
    }
  }
  return iri;
}

StatusOr<Format> FormatOf(const LoadCommand& command, const std::string& path) {
  if (command.format.empty() && path == "-") return Format::kNQuads;
  const std::optional<Format> format =
      command.format.empty() ? FormatOfFileName(path) : FormatOfName(command.format);
  if (format == Format::kCsv || format == Format::kTsv) return *format;
  if (const std::optional<Format> rdf = AsRdf(format)) return *rdf;
  return InvalidArgument(
      "'{}' names no format to load; give --format nt, nq, ttl, trig, rdfxml, csv or tsv",
      command.format.empty() ? path : command.format);
}

// Reads a command's files, one after another, each on all cores.
class FileReader {
 public:
  FileReader(const LoadCommand& command, ProgressBar& bar) : command_(command), bar_(bar) {}

  uint64_t statements() const { return statements_; }
  uint64_t bad_lines() const { return bad_lines_; }

  // Finds a mistyped name before any work is done.
  Status Survey() {
    for (const std::string& path : command_.files) {
      std::error_code error;
      const fs::file_status status = path == "-" ? fs::file_status() : fs::status(path, error);
      if (error) return NotFound("{}: {}", path, error.message());
      if (is_directory(status)) return InvalidArgument("{} is a folder; name its files", path);
      HG_RETURN_IF_ERROR(FormatOf(command_, path).status());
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
    return OkStatus();
  }

 private:
  StatusOr<ReadOptions> OptionsFor(const std::string& path) {
    HG_ASSIGN_OR_RETURN(const Format format, FormatOf(command_, path));
    ReadOptions options{.format = format,
                        .document_name = path,
                        .base_iri = command_.base,
                        .graph = command_.graph.value_or(""),
                        .parallel = true,
                        .table = command_.table};
    if (path == "-") {
      options.document_name = command_.format.empty() ? "stdin (as --format nq)" : "stdin";
    } else if (options.base_iri.empty()) {
      options.base_iri = FileIri(path);
    }
    if (command_.skip_bad_lines) {
      options.on_bad_line = [this](const Status& problem) {
        ++bad_lines_;
        bar_.Note(fmt::format("skipped {}", Message(problem)));
        return OkStatus();
      };
    }
    return options;
  }

  Status Read(const std::string& path, const AddQuads& add) {
    HG_ASSIGN_OR_RETURN(const ReadOptions options, OptionsFor(path));
    HG_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
    const std::unique_ptr<ByteSource> plain = Decompress(*file, CompressionOfFileName(path));
    HG_RETURN_IF_ERROR(ReadQuads(*plain, options, [&](const Quads& quads) {
      const uint64_t statements = statements_ += quads.size();
      bar_.Show(fmt::format("read {} statements", statements), Fraction(file->bytes_read()));
      return add(quads);
    }));
    finished_bytes_ += file->bytes_read();
    return OkStatus();
  }

  std::optional<double> Fraction(uint64_t bytes_of_this_file) const {
    if (!knows_total_ || total_bytes_ == 0) return std::nullopt;
    return static_cast<double>(finished_bytes_ + bytes_of_this_file) /
           static_cast<double>(total_bytes_);
  }

  const LoadCommand& command_;
  ProgressBar& bar_;
  bool knows_total_ = true;
  uint64_t total_bytes_ = 0;
  uint64_t finished_bytes_ = 0;
  std::atomic<uint64_t> statements_ = 0;
  uint64_t bad_lines_ = 0;
};

Status LoadInBulk(BulkLoader& loader, FileReader& files, ProgressBar& bar) {
  HG_RETURN_IF_ERROR(files.ReadAll([&loader](const Quads& quads) { return loader.Add(quads); }));
  return loader.Finish([&bar](std::string_view phase, double done) { bar.Show(phase, done); })
      .status();
}

Status LoadFiles(const LoadCommand& command, FileReader& files, ProgressBar& bar) {
  HG_ASSIGN_OR_RETURN(const GraphTarget target, TargetOfOption(command.graph));
  if (!command.base.empty()) HG_RETURN_IF_ERROR(WithContext(CheckIri(command.base), "--base"));
  HG_RETURN_IF_ERROR(files.Survey());
  MemoryBudget budget(command.database.memory);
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
  const Seconds time = std::chrono::steady_clock::now() - start;
  std::string summary =
      fmt::format("loaded {} in {:.2f} s", Counted(files.statements(), "statement"), time.count());
  if (command.skip_bad_lines) summary += "; skipped " + Counted(files.bad_lines(), "bad line");
  bar.Note(summary);
  return OkStatus();
}

}  // namespace hopgraph
