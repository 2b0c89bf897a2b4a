// The packets of a job in a cluster.
//
// The coordinator sends each worker an Opening, the algorithm's name, the workers' addresses and
// its Assignment; the parts of a checkpoint; runs of edges; and an empty packet. The worker sends
// packets that start with an Answer, of which kOutcome is the last. Each worker also calls each
// other, sends an Opening, waits for an empty packet, and then sends one for each exchange.
#pragma once

#include "exec/environment.h"
#include "hopgraph/packet.h"

namespace hopgraph::analytics {

struct Opening {
  uint64_t job;  // Random.
  uint64_t attempt;
  uint8_t from_worker;  // Not a bool, for which most bytes are invalid.
  uint64_t caller;      // The worker's index.
  uint64_t checkpoint_parts;
};

enum class Answer : uint64_t {
  kRows,        // An array of cells.
  kCheckpoint,  // The worker's part.
  kProgress,    // A WorkerProgress.
  kOutcome,     // A status code and its text.
};

inline std::string_view GetText(Unpacker& in) {
  const std::span<const char> text = in.GetArray<char>();
  return {text.data(), text.size()};
}

// A packet travels as messages of bounded size, each with a last byte that says whether more
// follow. Both return false once the stream has ended.
inline bool WritePacket(MessageStream& stream, std::string_view packet) {
  constexpr size_t kMessageBytes = 1 << 20;
  do {
    std::string message(packet.substr(0, kMessageBytes));
    packet.remove_prefix(message.size());
    message.push_back(packet.empty() ? 0 : 1);
    if (!stream.Write(std::move(message), /*last=*/false)) return false;
  } while (!packet.empty());
  return true;
}

inline bool ReadPacket(MessageStream& stream, Packet& packet) {
  packet.clear();
  for (std::string message; stream.Read(message) && !message.empty();) {
    packet.append(message.data(), message.size() - 1);
    if (message.back() == 0) return true;
  }
  return false;
}

}  // namespace hopgraph::analytics
