#pragma once

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <string>
#include <thread>
#include <vector>

#include "log/etcd.h"
#include "temporary_folder.h"

namespace hopgraph {

// Returns whether `condition` came to hold within half a minute.
template <class Condition>
bool Eventually(Condition condition) {
  const auto give_up = std::chrono::steady_clock::now() + std::chrono::seconds(30);
  while (!condition()) {
    if (std::chrono::steady_clock::now() > give_up) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

inline std::string FreeAddress() {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  HG_CHECK(bind(probe, reinterpret_cast<sockaddr*>(&address), size) == 0);
  HG_CHECK(getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size) == 0);
  close(probe);
  return fmt::format("127.0.0.1:{}", ntohs(address.sin_port));
}

// A real etcd of one member, which is ready once constructed and dies with the test.
class EtcdProcess {
 public:
  explicit EtcdProcess(size_t quota = size_t{2} << 30) : quota_(quota) { Start(); }
  EtcdProcess(const EtcdProcess&) = delete;
  EtcdProcess& operator=(const EtcdProcess&) = delete;
  ~EtcdProcess() { Kill(); }

  const std::string& address() const { return address_; }
  Etcd& client() const { return *client_; }
  std::filesystem::path data() const { return folder_.path() / "etcd"; }

  void Start() {
    std::vector<std::string> arguments = {"etcd",
                                          "--data-dir=" + data().string(),
                                          "--listen-client-urls=http://" + address_,
                                          "--advertise-client-urls=http://" + address_,
                                          "--listen-peer-urls=" + peer_,
                                          "--initial-advertise-peer-urls=" + peer_,
                                          "--initial-cluster=default=" + peer_,
                                          "--quota-backend-bytes=" + std::to_string(quota_),
                                          "--heartbeat-interval=10",
                                          "--election-timeout=50"};
    std::vector<char*> argv(arguments.size() + 1);
    for (size_t i = 0; i < arguments.size(); ++i) argv[i] = arguments[i].data();
    process_ = fork();
    HG_CHECK(process_ >= 0);
    if (process_ == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
      execvp(argv[0], argv.data());
      _exit(1);
    }
    HG_CHECK(Eventually([&] { return client_->Run({.then = {EtcdTxn::Get("ready")}}).ok(); }));
  }

  void Kill() {
    if (process_ == 0) return;
    kill(process_, SIGKILL);
    waitpid(process_, nullptr, 0);
    process_ = 0;
  }

 private:
  const size_t quota_;
  const TemporaryFolder folder_;
  const std::string address_ = FreeAddress();
  const std::string peer_ = "http://" + FreeAddress();
  const std::unique_ptr<Etcd> client_ = Etcd::Make({address_}).value();
  pid_t process_ = 0;
};

}  // namespace hopgraph
