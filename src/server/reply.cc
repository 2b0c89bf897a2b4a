#include "server/reply.h"

#include <spdlog/spdlog.h>

#include "server/backend.h"
#include "server/negotiation.h"

namespace hopgraph {
namespace {

constexpr size_t kHeldBytes = size_t{128} << 10;
// Anything smaller fits in one packet as it is.
constexpr size_t kSmallestGzipped = 1024;

}  // namespace

Status Reply::Write(std::string_view bytes) {
  if (!stream_) {
    if (held_.size() + bytes.size() <= kHeldBytes) {
      held_.append(bytes);
      return OkStatus();
    }
    HG_RETURN_IF_ERROR(BeginStream(ClientAcceptsGzip()));
    HG_RETURN_IF_ERROR(stream_->Write(held_));
  }
  return stream_->Write(bytes);
}

Status Reply::Push(std::string_view bytes) {
  if (!stream_) HG_RETURN_IF_ERROR(BeginStream(/*gzip=*/false));
  return exchange_.Stream(bytes);
}

Status Reply::BeginStream(bool gzip) {
  CompleteHead(gzip);
  stream_ = Compressor::Make(gzip ? Compression::kGzip : Compression::kNone,
                             [this](std::string_view piece) { return exchange_.Stream(piece); });
  return exchange_.BeginStream(head_);
}

// Failing to send means that the client has gone, and leaves nobody to tell.
void Reply::Finish(const Status& outcome) {
  if (outcome.ok()) {
    if (!stream_) {
      SendWhole().IgnoreError();
    } else if (stream_->Finish().ok()) {
      exchange_.EndStream().IgnoreError();
    }
    return;
  }
  head_.code = HttpCodeOf(outcome);
  if (stream_ ? !absl::IsCancelled(outcome) : head_.code == HttpCode::kInternalError) {
    spdlog::warn("{} failed{}: {}", exchange_.request().path, stream_ ? " in mid-reply" : "",
                 Message(outcome));
  }
  if (stream_) return;
  SetContentType(error_type_);
  held_ = write_error_ != nullptr ? write_error_(outcome, head_.code)
                                  : fmt::format("{}\n", Message(outcome));
  SendWhole().IgnoreError();
}

void Reply::CompleteHead(bool gzip) {
  if (head_.code != HttpCode::kNoContent) {
    head_.Add("Content-Type", content_type_);
    head_.Add("Vary", "Accept, Accept-Encoding");
  }
  if (head_.code == HttpCode::kUnauthorized) {
    // This challenge makes a browser open its own dialog, over that of a page that has one.
    if (exchange_.request().Field("X-Requested-With").empty()) {
      head_.Add("WWW-Authenticate", R"(Basic realm="hopgraph", charset="UTF-8")");
    }
    head_.Add("WWW-Authenticate", R"(Bearer realm="hopgraph")");
  }
  if (gzip) head_.Add("Content-Encoding", "gzip");
  if (context_ != nullptr) head_.Add("Hopgraph-Calls", DescribeCalls(*context_));
}

bool Reply::ClientAcceptsGzip() const {
  return AcceptsGzip(exchange_.request().Field("Accept-Encoding"));
}

Status Reply::SendWhole() {
  const bool gzip =
      head_.code == HttpCode::kOk && held_.size() >= kSmallestGzipped && ClientAcceptsGzip();
  CompleteHead(gzip);
  if (!gzip) return exchange_.Send(head_, held_);
  std::string packed;
  const auto compressor = Compressor::Make(Compression::kGzip, [&packed](std::string_view piece) {
    packed.append(piece);
    return OkStatus();
  });
  HG_RETURN_IF_ERROR(compressor->Write(held_));
  HG_RETURN_IF_ERROR(compressor->Finish());
  return exchange_.Send(head_, packed);
}

}  // namespace hopgraph
