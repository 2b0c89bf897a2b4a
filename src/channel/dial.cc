#include "channel/dial.h"

#include <grpcpp/channel.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/server_credentials.h>

#include "channel/dial_tls.h"

namespace hopgraph {
namespace {

// Like its user id, this belongs to the whole process.
std::unique_ptr<const Tls>& ClusterIdentity() {
  static std::unique_ptr<const Tls> identity;
  return identity;
}

std::shared_ptr<grpc::Channel> MakeChannel(const std::string& address, const Tls* tls,
                                           grpc::ChannelArguments arguments) {
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 200);
  arguments.SetInt(GRPC_ARG_DNS_MIN_TIME_BETWEEN_RESOLUTIONS_MS, 1000);
  // etcd hangs up on clients that ping more often than every five seconds.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 10'000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 10'000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  const auto credentials = tls != nullptr
                               ? grpc::SslCredentials({tls->authority, tls->key, tls->certificate})
                               : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(address, credentials, arguments);
}

}  // namespace

void SetClusterIdentity(Tls tls) {
  ClusterIdentity() = std::make_unique<const Tls>(std::move(tls));
}

std::shared_ptr<grpc::ServerCredentials> ServerCredentialsOf(const Tls* tls) {
  if (tls == nullptr) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options(
      tls->authority.empty() ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                             : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  options.pem_root_certs = tls->authority;
  options.pem_key_cert_pairs.push_back({tls->key, tls->certificate});
  return grpc::SslServerCredentials(options);
}

std::shared_ptr<grpc::ServerCredentials> ClusterServerCredentials() {
  return ServerCredentialsOf(ClusterIdentity().get());
}

std::shared_ptr<grpc::Channel> Dial(const std::string& address) {
  grpc::ChannelArguments arguments;
  // Despite its name, this is the time that one attempt may take, by default 20 s. The name is
  // looked up again only after that, and the address that a peer has left may be silent.
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 3000);
  return MakeChannel(address, ClusterIdentity().get(), arguments);
}

std::shared_ptr<grpc::Channel> DialWith(const std::string& address, const Tls* tls) {
  return MakeChannel(address, tls, {});
}

bool AwaitConnection(grpc::Channel& channel, std::chrono::milliseconds patience) {
  return channel.GetState(true) == GRPC_CHANNEL_READY ||
         channel.WaitForConnected(std::chrono::system_clock::now() + patience);
}

}  // namespace hopgraph
