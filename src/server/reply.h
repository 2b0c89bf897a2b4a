#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/request_context.h"
#include "base/status.h"
#include "formats/input.h"
#include "server/http.h"

namespace hopgraph {

// A reply's body, held back while it is small so that it leaves in one piece and an error can
// still replace it, and streamed once it is large. Gzipped if the client likes and it pays.
class Reply {
 public:
  // Returns the body that reports an error, and may change its code.
  using ErrorWriter = std::string (*)(const Status& error, HttpCode& code);

  explicit Reply(HttpExchange& exchange) : exchange_(exchange) {}

  // These count until the first byte has left.
  HttpHead& head() { return head_; }
  void SetContentType(std::string_view type) { content_type_ = type; }
  // In place of plain text. `type` must be a constant.
  void SetErrorForm(std::string_view type, ErrorWriter write) {
    error_type_ = type;
    write_error_ = write;
  }
  // `context` must outlive the reply.
  void ReportCallsOf(const RequestContext& context) { context_ = &context; }

  Status Write(std::string_view bytes);
  // In place of Write: sends the bytes at once, and as they are.
  Status Push(std::string_view bytes);
  // Completes the reply, or reports an error in the best way left.
  void Finish(const Status& outcome);

 private:
  Status BeginStream(bool gzip);
  void CompleteHead(bool gzip);
  bool ClientAcceptsGzip() const;
  Status SendWhole();

  HttpExchange& exchange_;
  HttpHead head_;
  std::string content_type_{kPlainText};
  std::string_view error_type_ = kPlainText;
  ErrorWriter write_error_ = nullptr;
  const RequestContext* context_ = nullptr;
  std::string held_;
  std::unique_ptr<Compressor> stream_;  // Once streaming has begun.
};

}  // namespace hopgraph
