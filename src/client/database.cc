#include "client/database.h"

#include <atomic>

#include "client/connection.h"
#include "client/remote_coordinator.h"
#include "client/remote_dql_commands.h"
#include "formats/file_iri.h"
#include "formats/input.h"
#include "formats/rdf_format.h"
#include "formats/rdf_reader.h"
#include "server/web_sources.h"

namespace hopgraph {

Database RemoteDatabase(const Remote& remote) {
  const auto connection = std::make_shared<Connection>(remote);
  return {.remote = remote,
          .coordinator = MakeRemoteCoordinator(connection),
          .dql = MakeRemoteDqlCommands(connection)};
}

Database LocalDatabase(std::unique_ptr<Cluster> cluster, std::vector<Address> allowed_hosts,
                       std::shared_ptr<const analytics::Library> library) {
  Database database{.cluster = std::move(cluster),
                    .sources = MakeWebSources(std::move(allowed_hosts)),
                    .library = std::move(library)};
  database.coordinator =
      Coordinator::Make(*database.cluster, database.sources.get(), database.library.get());
  database.dql = DqlCommands::Make(*database.cluster, *database.coordinator->dql());
  return database;
}

StatusOr<uint64_t> LoadRdfFile(RequestContext& context, const Database& database,
                               const std::string& path, const std::string& base_iri) {
  const std::optional<Format> format = AsRdf(FormatOfFileName(path));
  if (!format) {
    return InvalidArgument(
        "{} does not end in .nt, .nq, .ttl, .trig or .rdf; 'hopgraph load' reads other files",
        path);
  }
  HG_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
  HG_ASSIGN_OR_RETURN(const auto load, database.coordinator->BeginLoad(context, {}, false));
  std::atomic<uint64_t> statements = 0;
  const ReadOptions options{.format = *format,
                            .document_name = path,
                            .base_iri = base_iri.empty() ? FileIri(path) : base_iri,
                            .parallel = true};
  HG_RETURN_IF_ERROR(
      ReadQuads(*Decompress(*file, CompressionOfFileName(path)), options, [&](const Quads& quads) {
        statements += quads.size();
        return load->Add(quads);
      }));
  HG_RETURN_IF_ERROR(load->Commit());
  return statements.load();
}

}  // namespace hopgraph
