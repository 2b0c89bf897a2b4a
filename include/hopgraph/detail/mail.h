// Carries the messages of a vertex program from one superstep to the next, and wakes their readers.
// Not for programs to use.
//
// A message is *pushed* as a letter to one vertex. When many edges carry broadcasts they are
// *pulled* instead: each sender's message is stored once, and readers go over their own edges.
#pragma once

#include "hopgraph/detail/inboxes.h"
#include "hopgraph/detail/speakers.h"

namespace hopgraph::analytics::detail {

// Methods that take a lane may run side by side.
template <class Program>
class Mail {
 public:
  using Message = typename Program::Message;

  Mail(Worker& worker, Direction direction)
      : worker_(worker),
        graph_(worker.graph()),
        direction_(direction),
        stripes_(std::bit_ceil(worker.lanes())),
        most_letters_(std::max<size_t>(1, worker.round_bytes() / worker.lanes() / sizeof(Letter))),
        lanes_(Worker::Several<Lane>(worker.lanes(), stripes_ + worker.workers(), worker.memory())),
        states_(graph_.count, State::kHalted, worker.memory()),
        living_(graph_.own().begin(), graph_.own().end(), worker.memory()),
        inboxes_(worker),
        speakers_(worker, direction) {}

  decltype(auto) InboxOf(VertexId vertex, size_t lane) {
    if constexpr (Combines<Program>) {
      return inboxes_.Read(vertex);
    } else {
      Vector<Message>& messages = lanes_[lane].messages;
      messages.clear();
      inboxes_.Read(vertex, messages);
      speakers_.Listen(vertex, [&](const Message& message) { messages.push_back(message); });
      return std::span<Message>(messages);
    }
  }
  void Send(VertexId to, const Message& message, size_t lane) {
    if (to >= graph_.vertex_count()) throw std::out_of_range("a message was sent to no vertex");
    Lane& own = lanes_[lane];
    own.bags[graph_.Owns(to) ? StripeOf(to) : stripes_ + graph_.partitioning.OwnerOf(to)].push_back(
        {to, message});
    ++own.letters;
  }
  void SendAlong(VertexId from, const Message& message, size_t lane) {
    graph_.ForEachEdge(from, direction_, [&](VertexId to, double weight) {
      Send(to, AlongEdge<Program>(message, weight), lane);
    });
  }
  void Broadcast(VertexId from, const Message& message, size_t lane) {
    // A list is gathered only when it is read, by which time the edges would be others.
    if (!Combines<Program> && ChangesEdges<Program>) return SendAlong(from, message, lane);
    speakers_.Add(from, message, lane);
  }
  bool Crowded(size_t lane) const { return lanes_[lane].letters >= most_letters_; }

  void Retire(VertexId vertex) { StateOf(vertex) = State::kRetired; }
  bool IsRetired(VertexId vertex) { return StateOf(vertex) == State::kRetired; }
  void EndTurn(VertexId vertex, bool stays_awake, size_t lane) {
    inboxes_.Empty(vertex);
    if (stays_awake) Wake(vertex, lane);
  }
  void WakeAll() {
    DropRetired();
    ForEachVertex(worker_, living_, [this](VertexId vertex, size_t lane) { Wake(vertex, lane); });
  }
  // Starts a superstep.
  void TakeAwake(Vector<VertexId>& active) {
    for (Lane& lane : lanes_) MoveItems(lane.awake, active);
    for (const VertexId vertex : active) {
      if (StateOf(vertex) == State::kAwake) StateOf(vertex) = State::kHalted;
    }
  }

  // Collective: delivers the letters, and shows everyone's `report` to `read`, in the order of the
  // workers. `last` says that no own vertex has a turn left in this superstep.
  template <class Report, class Read>
  void Exchange(const Report& report, bool last, Read read) {
    if (last) {
      speakers_.Settle([this](VertexId from, const Message& message, size_t lane) {
        SendAlong(from, message, lane);
      });
    }
    const bool busy = speakers_.speaks() || std::ranges::any_of(lanes_, [](const Lane& lane) {
                        return lane.letters > 0 || !lane.awake.empty();
                      });
    busy_ |= busy;
    if (worker_.workers() == 1) {
      read(report);
      return Deliver();
    }
    std::vector<Packet> packets = worker_.NewPackets();
    for (size_t peer = 0; peer < packets.size(); ++peer) {
      Put(packets[peer], report);
      Put(packets[peer], busy);
      PutLetters(peer, packets[peer]);
    }
    speakers_.Tell(packets);
    packets = worker_.Exchange(std::move(packets));
    for (size_t peer = 0; peer < packets.size(); ++peer) {
      Unpacker in(packets[peer]);
      read(in.Get<Report>());
      busy_ |= in.Get<bool>();
      for (const Letter& letter : in.GetArray<Letter>()) Send(letter.to, letter.message, 0);
      if (!in.done()) speakers_.Learn(peer, in);
    }
    Deliver();
  }

  // Returns whether any vertex of any worker may be awake in the next superstep.
  bool EndSuperstep() {
    if (speakers_.EndSuperstep()) Pull();
    inboxes_.EndSuperstep();
    return std::exchange(busy_, false);
  }
  void EdgesChanged() { speakers_.EdgesChanged(); }

  // Between supersteps.
  void Save(Packet& state) const {
    PutArray(state, states_);
    inboxes_.Save(state);
    if constexpr (!Combines<Program>) speakers_.Save(state);
  }
  void Restore(Checkpoint& saved) {
    saved.Fill(graph_.first, states_);
    for (const VertexId vertex : graph_.own()) {
      if (StateOf(vertex) == State::kAwake) lanes_[0].awake.push_back(vertex);
    }
    inboxes_.Restore(saved);
    if constexpr (!Combines<Program>) speakers_.Restore(saved);
  }

 private:
  using Letter = LetterOf<Program>;
  // kAwake is for the next superstep.
  enum class State : uint8_t { kHalted, kAwake, kRetired };

  struct alignas(kCacheLine) Lane {
    Lane(size_t bag_count, std::pmr::memory_resource* memory)
        : bags(bag_count, memory), awake(memory), messages(memory) {}
    Vector<Vector<Letter>> bags;  // One for each stripe of the own vertices, then each worker.
    size_t letters = 0;
    Vector<VertexId> awake;
    Vector<Message> messages;
  };

  // Each stripe is delivered by one thread, so inboxes need no locks.
  size_t StripeOf(VertexId vertex) const { return (vertex / kCacheLine) & (stripes_ - 1); }
  State& StateOf(VertexId vertex) { return states_[vertex - graph_.first]; }

  void Wake(VertexId vertex, size_t lane) {
    if (StateOf(vertex) != State::kHalted) return;
    StateOf(vertex) = State::kAwake;
    lanes_[lane].awake.push_back(vertex);
  }
  void DropRetired() {
    std::erase_if(living_, [this](VertexId vertex) { return IsRetired(vertex); });
  }

  void PutLetters(size_t peer, Packet& packet) {
    Vector<Letter> letters(worker_.memory());
    for (Lane& lane : lanes_) MoveItems(lane.bags[stripes_ + peer], letters);
    CombineLetters<Program>(letters);
    PutArray(packet, letters);
  }

  void Deliver() {
    constexpr size_t kLettersWorthThreads = 4096;
    const auto deliver = [this](size_t stripe, size_t lane) {
      for (Lane& sender : lanes_) {
        for (const Letter& letter : sender.bags[stripe]) {
          if (IsRetired(letter.to)) continue;
          inboxes_.Add(letter, lane);
          Wake(letter.to, lane);
        }
        sender.bags[stripe].clear();
      }
    };
    size_t letters = 0;
    for (Lane& lane : lanes_) letters += std::exchange(lane.letters, 0);
    if (letters >= kLettersWorthThreads) return worker_.Parallel(stripes_, deliver);
    for (size_t stripe = 0; stripe < stripes_; ++stripe) deliver(stripe, 0);
  }

  void Pull() {
    DropRetired();
    ForEachVertex(worker_, living_, [this](VertexId vertex, size_t lane) {
      const VertexId speaker = speakers_.FirstHeardBy(vertex);
      if (speaker == kNoVertex) return;
      Wake(vertex, lane);
      if constexpr (requires { requires Program::kAnyBroadcastWillDo; }) {
        inboxes_.Add({vertex, speakers_.heard(speaker)}, lane);
      } else if constexpr (Combines<Program>) {
        auto inbox = inboxes_.next(vertex);
        speakers_.Listen(vertex, [&](const Message& message) { Program::Combine(inbox, message); });
        inboxes_.next(vertex) = inbox;
      }
    });
  }

  Worker& worker_;
  const Graph& graph_;
  const Direction direction_;
  const size_t stripes_;
  const size_t most_letters_;
  std::vector<Lane> lanes_;
  Vector<State> states_;
  Vector<VertexId> living_;  // The own vertices but for some that are retired.
  Inboxes<Program> inboxes_;
  Speakers<Program> speakers_;
  bool busy_ = false;
};

}  // namespace hopgraph::analytics::detail
