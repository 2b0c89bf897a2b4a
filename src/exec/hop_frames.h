// The messages of a hop. Each is a run of frames: the caller sends the fragment and then its input,
// and the storage node answers with rows and, if asked, what it measured.
#pragma once

#include <string>
#include <string_view>

#include "base/bytes.h"
#include "base/status.h"
#include "exec/profile.h"
#include "exec/stage.h"
#include "plan/batch.h"
#include "plan/pipeline.h"

namespace hopgraph {

// Either end sends what it has gathered once that is this large.
inline constexpr size_t kHopMessageBytes = 64 << 10;

struct HopOpening {
  Pipeline fragment;
  bool parallel = false;
  bool profile = false;
};

// Starts the caller's first message.
void PutOpening(const Pipeline& fragment, bool parallel, bool profile, std::string& message);
StatusOr<HopOpening> ReadOpening(ByteReader& message);

void PutBatchFrame(const Batch& batch, std::string& message);
StatusOr<Batch> ReadBatchFrame(ByteReader& message);
void PutProfileFrame(Profile& profile, std::string& message);
// Pushes the batches in the rest of a message, on several cores if the site allows, and adds what
// was measured to its profile.
Status PushFrames(ByteReader& message, const Site& site, Sink& next);

}  // namespace hopgraph
