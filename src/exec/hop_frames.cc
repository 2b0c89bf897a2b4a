#include "exec/hop_frames.h"

#include "exec/batch_ops.h"
#include "plan/pipeline_codec.h"
#include "term/column_codec.h"

namespace hopgraph {
namespace {

enum class Frame : char { kBatch = 'B', kProfile = 'P' };

// Far above any plan, and low enough that a damaged frame cannot make a batch huge.
constexpr uint64_t kVariableLimit = 1 << 20;

Status Malformed() { return DataLoss("a hop's message is malformed"); }

StatusOr<Batch> ReadBatch(ByteReader& in) {
  Batch batch{.rows = in.Varint()};
  for (uint64_t count = in.Varint(); count > 0; --count) {
    const uint64_t variable = in.Varint();
    HG_ASSIGN_OR_RETURN(Column column, DecodeColumn(in));
    if (variable >= kVariableLimit || column.size() != batch.rows) return Malformed();
    batch.Set(static_cast<Var>(variable), Share(std::move(column)));
  }
  if (in.Byte() != 0) {
    HG_ASSIGN_OR_RETURN(const Column column, DecodeColumn(in));
    if (column.size() != batch.rows) return Malformed();
    auto weights = std::make_shared<Buffer<uint64_t>>();
    weights->append(column.payloads());
    batch.weights = std::move(weights);
  }
  if (!in.ok() || batch.rows == 0) return Malformed();
  return batch;
}

}  // namespace

void PutOpening(const Pipeline& fragment, bool parallel, bool profile, std::string& message) {
  PutSized(message, EncodePipeline(fragment));
  message.push_back(parallel ? 1 : 0);
  message.push_back(profile ? 1 : 0);
}

StatusOr<HopOpening> ReadOpening(ByteReader& message) {
  HopOpening opening;
  HG_ASSIGN_OR_RETURN(opening.fragment, DecodePipeline(message.Sized()));
  opening.parallel = message.Byte() != 0;
  opening.profile = message.Byte() != 0;
  if (!message.ok()) return Malformed();
  return opening;
}

void PutBatchFrame(const Batch& batch, std::string& message) {
  message.push_back(static_cast<char>(Frame::kBatch));
  PutVarint(message, batch.rows);
  const std::vector<Var> variables = VariablesOf(batch);
  PutVarint(message, variables.size());
  for (const Var variable : variables) {
    PutVarint(message, variable);
    EncodeColumn(*batch.column(variable), message);
  }
  message.push_back(batch.weights ? 1 : 0);
  if (batch.weights) EncodeColumn(Column(Kind::kInteger, *batch.weights), message);
}

StatusOr<Batch> ReadBatchFrame(ByteReader& message) {
  return static_cast<Frame>(message.Byte()) == Frame::kBatch ? ReadBatch(message) : Malformed();
}

void PutProfileFrame(Profile& profile, std::string& message) {
  message.push_back(static_cast<char>(Frame::kProfile));
  profile.Encode(message);
}

Status PushFrames(ByteReader& message, const Site& site, Sink& next) {
  Profile* const profile = site.runtime.profile;
  Fanout output(site, next);
  while (!message.rest().empty()) {
    const auto frame = static_cast<Frame>(message.Byte());
    if (frame == Frame::kBatch) {
      HG_ASSIGN_OR_RETURN(const Batch batch, ReadBatch(message));
      HG_RETURN_IF_ERROR(output.Push(batch));
    } else if (frame == Frame::kProfile && profile != nullptr) {
      profile->AddEncoded(message);
    } else {
      message.Fail();
    }
  }
  return message.ok() ? output.Wait() : Malformed();
}

}  // namespace hopgraph
