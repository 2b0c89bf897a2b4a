#include "exec/serve_hop.h"

#include "exec/chain.h"
#include "exec/hop_frames.h"
#include "exec/restricted_view.h"

namespace hopgraph {
namespace {

class ReplySink final : public Sink {
 public:
  explicit ReplySink(MessageStream& stream) : stream_(stream) {}

  Status Push(const Batch& batch) override {
    std::string frame;
    PutBatchFrame(batch, frame);
    const std::lock_guard lock(mutex_);
    message_ += frame;
    return message_.size() < kHopMessageBytes ? OkStatus() : Send(/*last=*/false);
  }

  Status Finish(Profile* profile) {
    if (profile != nullptr) PutProfileFrame(*profile, message_);
    return message_.empty() ? OkStatus() : Send(/*last=*/true);
  }

 private:
  Status Send(bool last) {
    if (stream_.Write(std::exchange(message_, {}), last)) return OkStatus();
    return Cancelled("the caller of the hop has left");
  }

  MessageStream& stream_;
  std::mutex mutex_;
  std::string message_;
};

}  // namespace

Status ServeHop(RequestContext& context, const StoreView& whole, Names& names, NodeId id_limit,
                MessageStream& stream) {
  std::string message;
  if (!stream.Read(message)) return Cancelled("the caller of the hop has left");
  ByteReader in(message);
  const std::unique_ptr<StoreView> restricted = TakeRestriction(in, whole);
  const StoreView& view = restricted ? *restricted : whole;
  HG_ASSIGN_OR_RETURN(const HopOpening opening, ReadOpening(in));

  Profile profile;
  const Runtime runtime{.evaluation = {context, names, id_limit},
                        .profile = opening.profile ? &profile : nullptr};
  ReplySink reply(stream);
  HG_ASSIGN_OR_RETURN(const std::unique_ptr<Chain> chain,
                      Chain::Make(opening.fragment, {runtime, &view, opening.parallel}, reply));
  const Site before{runtime, &view, chain->parallel()};
  while (true) {
    Status status = PushFrames(in, before, *chain);
    if (!status.ok() && !IsEnough(status)) return status;
    if (!status.ok() || !stream.Read(message)) break;
    in = ByteReader(message);
  }
  HG_RETURN_IF_ERROR(context.Check());
  HG_RETURN_IF_ERROR(chain->Finish());
  return reply.Finish(runtime.profile);
}

}  // namespace hopgraph
