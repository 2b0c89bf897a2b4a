// Certificates, keys and passwords, from the files that the options name. Secrets are never
// arguments, which every user of the machine can read.
#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "base/status.h"
#include "client/remote.h"

namespace hopgraph {

struct TlsFiles {
  std::string certificate;
  std::string key;
  std::string authority;
};

// How a command is let into the server that --server names.
struct ClientOptions {
  std::string user;
  std::string password_file;
  bool tls = false;
  TlsFiles files;
  bool insecure = false;
  std::string typed_password;
  std::chrono::milliseconds patience{0};  // As in Remote.
};

// Without a byte order mark or its last line end. "-" is standard input.
StatusOr<std::string> ReadSecret(const std::string& path);

// Empty if no file is named.
StatusOr<std::optional<Tls>> ReadTls(const TlsFiles& files);

// Makes this process use the files, if there are any, towards etcd and the storage nodes.
Status AssumeNodeIdentity(const TlsFiles& files);

// Asks on the terminal, if there is one and the user's password is given in no other way.
Status AskForPassword(ClientOptions& options);

// `server` may be a list, parted by commas.
StatusOr<Remote> RemoteOf(const std::string& server, const ClientOptions& options);

}  // namespace hopgraph
