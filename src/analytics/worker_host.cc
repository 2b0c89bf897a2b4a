// A storage node's end of a job: a worker, and the calls by which the other workers reach it.
#include <absl/cleanup/cleanup.h>

#include <condition_variable>
#include <deque>
#include <map>
#include <tuple>

#include "analytics/failure.h"
#include "analytics/job.h"
#include "analytics/job_memory.h"
#include "analytics/job_wire.h"
#include "analytics/library.h"
#include "analytics/worker_nodes.h"

namespace hopgraph::analytics {
namespace {

// The messages from one other worker. It never makes that wait, so that all may write before any
// reads; the supersteps keep it to two packets, which the sender's budget has had room for.
class Mailbox final : public MessageStream {
 public:
  explicit Mailbox(MemoryBudget& budget) : memory_(budget) {}

  bool Read(std::string& message) override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || !messages_.empty(); });
    if (messages_.empty()) return false;
    message = std::move(messages_.front());
    messages_.pop_front();
    memory_.ForceResize(memory_.bytes() - message.size());
    return true;
  }
  bool Write(std::string message, bool last) override {
    const std::lock_guard lock(mutex_);
    if (closed_) return false;
    closed_ = last;
    memory_.ForceResize(memory_.bytes() + message.size());
    if (!last) messages_.push_back(std::move(message));
    changed_.notify_one();
    return true;
  }
  void Close() { Write({}, /*last=*/true); }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::string> messages_;
  Reservation memory_;
  bool closed_ = false;
};

// Objects that live while some call holds them, each made by the first that asks. Thread-safe.
template <class Key, class T>
class SharedByKey {
 public:
  template <class... Arguments>
  std::shared_ptr<T> Get(const Key& key, Arguments&... arguments) {
    const std::lock_guard lock(mutex_);
    std::erase_if(objects_, [](const auto& entry) { return entry.second.expired(); });
    std::weak_ptr<T>& known = objects_[key];
    std::shared_ptr<T> object = known.lock();
    if (!object) known = object = std::make_shared<T>(arguments...);
    return object;
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::weak_ptr<T>> objects_;
};

struct Peer {
  std::string address;
  std::shared_ptr<Mailbox> from;
  std::unique_ptr<NodeCall> to;  // Called at the first exchange.
};

class NodeLink final : public JobLink {
 public:
  NodeLink(RequestContext& context, std::pmr::memory_resource& memory, MessageStream& coordinator,
           const CallNode& call, Opening opening)
      : context_(context),
        memory_(memory),
        coordinator_(coordinator),
        call_(call),
        opening_(opening) {}

  // In the order of the workers, this one included.
  void Join(std::vector<Peer> peers, size_t index) {
    peers_ = std::move(peers);
    opening_.from_worker = true;
    opening_.caller = index;
    on_cancel_.emplace(context_.stop_token(), [this] {
      for (const Peer& peer : peers_) peer.from->Close();
    });
  }

  Status Read(Packet& packet) { return ReadPacket(coordinator_, packet) ? OkStatus() : Left(); }

  Status ForEachEdgeRun(EdgeVisitor visit) override {
    for (Packet packet(&memory_);;) {
      HG_RETURN_IF_ERROR(Read(packet));
      if (packet.empty()) return OkStatus();
      Unpacker in(packet);
      HG_RETURN_IF_ERROR(visit({in.GetArray<Edge>(), in.GetArray<double>()}));
    }
  }

  Status Exchange(std::vector<Packet>& packets) override {
    // Each starts with another, so that no node gets everyone's packets at once.
    const auto others =
        std::views::iota(size_t{1}, peers_.size()) | std::views::transform([this](size_t step) {
          return (opening_.caller + step) % peers_.size();
        });
    for (const size_t i : others) {
      if (!peers_[i].to) HG_RETURN_IF_ERROR(Connect(peers_[i]));
      if (!WritePacket(*peers_[i].to, packets[i])) return Lost(peers_[i]);
    }
    for (const size_t i : others) {
      if (!ReadPacket(*peers_[i].from, packets[i])) return Lost(peers_[i]);
    }
    return OkStatus();
  }

  Status Emit(std::span<const uint64_t> cells) override {
    return Tell(Answer::kRows, [&](Packet& packet) { PutArray(packet, cells); });
  }
  Status Save(const Packet& part) override {
    return Tell(Answer::kCheckpoint, [&](Packet& packet) { packet += part; });
  }
  Status Report(const WorkerProgress& progress) override {
    return Tell(Answer::kProgress, [&](Packet& packet) { Put(packet, progress); });
  }

  // Keeps the calls to the others open until the coordinator has heard all: they may still be
  // reading, and must not report this worker as lost before its own error is known.
  Status End(const Status& outcome) {
    Packet packet;
    Put(packet, Answer::kOutcome);
    Put(packet, outcome.code());
    PutArray(packet, Message(outcome));
    if (!WritePacket(coordinator_, packet)) return Left();
    for (std::string ignored; coordinator_.Read(ignored);) {
    }
    return OkStatus();
  }

 private:
  static Status Left() { return Cancelled("the job's coordinator has left"); }
  static Status Lost(const Peer& peer) { return Unavailable("cannot reach {}", peer.address); }

  Status Connect(Peer& peer) {
    HG_ASSIGN_OR_RETURN(peer.to, call_(context_, peer.address));
    Packet packet;
    Put(packet, opening_);
    return WritePacket(*peer.to, packet) && ReadPacket(*peer.to, packet) ? OkStatus() : Lost(peer);
  }

  Status Tell(Answer answer, absl::FunctionRef<void(Packet&)> fill) {
    Packet packet(&memory_);
    Put(packet, answer);
    fill(packet);
    return WritePacket(coordinator_, packet) ? OkStatus() : Left();
  }

  RequestContext& context_;
  std::pmr::memory_resource& memory_;
  MessageStream& coordinator_;
  const CallNode& call_;
  Opening opening_;
  std::vector<Peer> peers_;
  std::optional<std::stop_callback<std::function<void()>>> on_cancel_;
};

class Host final : public WorkerHost {
 public:
  Host(const Library& library, CallNode call) : library_(library), call_(std::move(call)) {}

  Status Serve(RequestContext& context, MessageStream& stream) override {
    return Catch([&] {
      JobMemory memory(context.budget());
      Packet first(&memory);
      if (!ReadPacket(stream, first)) return Cancelled("the caller has left");
      Unpacker in(first);
      const auto opening = in.Get<Opening>();
      if (opening.from_worker) return Relay(stream, *MailboxOf(context, opening, opening.caller));
      NodeLink link(context, memory, stream, call_, opening);
      return link.End(Catch([&] { return Work(context, memory, opening, in, link); }));
    });
  }

 private:
  Status Work(RequestContext& context, JobMemory& memory, const Opening& opening, Unpacker& in,
              NodeLink& link) {
    HG_ASSIGN_OR_RETURN(const Algorithm* const algorithm, library_.Find(GetText(in)));
    std::vector<Peer> peers(in.Get<size_t>());
    for (size_t i = 0; i < peers.size(); ++i) {
      peers[i] = {std::string(GetText(in)), MailboxOf(context, opening, i)};
    }
    const Assignment assignment = GetAssignment(in);
    link.Join(std::move(peers), assignment.index);
    // The worker of the attempt before may not have stopped yet, and two may not fit in memory.
    const std::shared_ptr<std::mutex> turn = turns_.Get(opening.job);
    const std::lock_guard lock(*turn);
    std::vector checkpoint = Worker::Several<Packet>(opening.checkpoint_parts, &memory);
    for (Packet& part : checkpoint) HG_RETURN_IF_ERROR(link.Read(part));
    return RunWorker(context, memory, *algorithm, assignment, std::move(checkpoint), link);
  }

  static Status Relay(MessageStream& stream, Mailbox& mailbox) {
    const absl::Cleanup close = [&] { mailbox.Close(); };
    if (!WritePacket(stream, {})) return OkStatus();
    for (std::string message; stream.Read(message) && mailbox.Write(std::move(message), false);) {
      message.clear();
    }
    return OkStatus();
  }

  std::shared_ptr<Mailbox> MailboxOf(RequestContext& context, const Opening& opening,
                                     uint64_t sender) {
    return mailboxes_.Get({opening.job, opening.attempt, sender}, context.budget());
  }

  const Library& library_;
  const CallNode call_;
  SharedByKey<std::tuple<uint64_t, uint64_t, uint64_t>, Mailbox> mailboxes_;
  SharedByKey<uint64_t, std::mutex> turns_;  // By job.
};

}  // namespace

std::unique_ptr<WorkerHost> WorkerHost::Make(const Library& library, CallNode call) {
  return std::make_unique<Host>(library, std::move(call));
}

}  // namespace hopgraph::analytics
