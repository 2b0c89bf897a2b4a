// TLS for gRPC. A null `tls` means plain TCP.
#pragma once

#include <memory>
#include <string>

#include "base/tls.h"

namespace grpc {
class Channel;
class ServerCredentials;
}  // namespace grpc

namespace hopgraph {

// As Dial, but not as a member of a cluster.
std::shared_ptr<grpc::Channel> DialWith(const std::string& address, const Tls* tls);
std::shared_ptr<grpc::ServerCredentials> ServerCredentialsOf(const Tls* tls);

// Gives this process the identity under which it dials etcd and the storage nodes, and listens as
// one. Called at most once, before any thread.
void SetClusterIdentity(Tls tls);
// Admits only the processes whose certificate the cluster's authority has signed.
std::shared_ptr<grpc::ServerCredentials> ClusterServerCredentials();

}  // namespace hopgraph
