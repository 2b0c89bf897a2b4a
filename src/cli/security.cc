#include "cli/security.h"

#include <absl/strings/str_split.h>
#include <unistd.h>

#include <cstdlib>

#include "base/bounded_input.h"
#include "base/text.h"
#include "channel/dial_tls.h"
#include "formats/input.h"
#include "server/tls_context.h"

namespace hopgraph {
namespace {

constexpr char kPasswordVariable[] = "HOPGRAPH_PASSWORD";

StatusOr<std::string> PasswordOf(const ClientOptions& options) {
  if (!options.typed_password.empty()) return options.typed_password;
  if (!options.password_file.empty()) return ReadSecret(options.password_file);
  if (const char* password = std::getenv(kPasswordVariable)) return std::string(password);
  return InvalidArgument("--user needs --password-file, or the variable {}", kPasswordVariable);
}

}  // namespace

StatusOr<std::string> ReadSecret(const std::string& path) {
  constexpr size_t kMostBytes = 1 << 20;
  HG_ASSIGN_OR_RETURN(const auto file, InputFile::Open(path));
  BoundedSource bounded(*file, kMostBytes, InvalidArgument("{} is larger than 1 MiB", path));
  MemoryBudget budget(16 * kMostBytes);
  Reservation memory(budget);
  HG_ASSIGN_OR_RETURN(std::string text, ReadAll(bounded, memory));
  if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  if (text.ends_with('\n')) text.resize(text.size() - (text.ends_with("\r\n") ? 2 : 1));
  if (text.empty()) return InvalidArgument("{} is empty", path);
  return text;
}

StatusOr<std::optional<Tls>> ReadTls(const TlsFiles& files) {
  if (files.certificate.empty() && files.authority.empty()) return std::nullopt;
  Tls tls;
  std::string paths;
  for (const auto& [path, text] :
       {std::pair(&files.certificate, &tls.certificate), std::pair(&files.key, &tls.key),
        std::pair(&files.authority, &tls.authority)}) {
    if (path->empty()) continue;
    HG_ASSIGN_OR_RETURN(*text, ReadSecret(*path));
    paths.append(paths.empty() ? "" : ", ").append(*path);
  }
  HG_RETURN_IF_ERROR(WithContext(MakeTlsContext(tls).status(), paths));
  return tls;
}

Status AssumeNodeIdentity(const TlsFiles& files) {
  HG_ASSIGN_OR_RETURN(std::optional<Tls> tls, ReadTls(files));
  if (tls) SetClusterIdentity(*std::move(tls));
  return OkStatus();
}

Status AskForPassword(ClientOptions& options) {
  if (options.user.empty() || !options.password_file.empty() ||
      std::getenv(kPasswordVariable) != nullptr || isatty(STDIN_FILENO) == 0) {
    return OkStatus();
  }
  const char* const typed = getpass("password: ");
  if (typed == nullptr || *typed == '\0') return InvalidArgument("no password was typed");
  options.typed_password = typed;
  return OkStatus();
}

StatusOr<Remote> RemoteOf(const std::string& server, const ClientOptions& options) {
  Remote remote{.patience = options.patience};
  HG_ASSIGN_OR_RETURN(remote.addresses, ParseServers(absl::StrSplit(server, ',')));
  HG_ASSIGN_OR_RETURN(remote.tls, ReadTls(options.files));
  if (options.tls && !remote.tls) remote.tls.emplace();
  if (options.user.empty()) return remote;
  if (const Address* exposed = FindExposedAddress(remote);
      exposed != nullptr && !options.insecure) {
    return InvalidArgument("the password would go to {} in the clear; give --tls or --insecure",
                           exposed->ToString());
  }
  HG_ASSIGN_OR_RETURN(const std::string password, PasswordOf(options));
  remote.authorization = BasicAuthorization(options.user, password);
  return remote;
}

}  // namespace hopgraph
