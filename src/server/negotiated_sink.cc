#include "server/negotiated_sink.h"

#include <array>

#include "server/negotiation.h"

namespace hopgraph {
namespace {

// The first of each is the default.
constexpr std::array kTableFormats = {Format::kJson, Format::kXml, Format::kCsv, Format::kTsv};
constexpr std::array kGraphFormats = {Format::kTurtle, Format::kNTriples, Format::kRdfXml,
                                      Format::kNQuads, Format::kTriG};
constexpr std::array kDatasetFormats = {Format::kNQuads, Format::kTriG};

}  // namespace

Status NegotiatedSink::Boolean(bool value) {
  HG_RETURN_IF_ERROR(Choose(kTableFormats));
  return writer_->Boolean(value);
}

Status NegotiatedSink::BeginTable(std::span<const std::string> variables) {
  HG_RETURN_IF_ERROR(Choose(kTableFormats));
  return writer_->BeginTable(variables);
}

Status NegotiatedSink::BeginGraph() {
  HG_RETURN_IF_ERROR(dataset_ ? Choose(kDatasetFormats) : Choose(kGraphFormats));
  return writer_->BeginGraph();
}

Status NegotiatedSink::Choose(std::span<const Format> offers) {
  const std::optional<Format> format = Negotiate(accept_, offers);
  if (!format) {
    std::string message = "the Accept header takes none of the types that this result comes in:";
    for (const Format offer : offers) message.append(" ").append(MediaType(offer));
    return HttpError(HttpCode::kNotAcceptable, message);
  }
  std::string type(MediaType(*format));
  if (type.starts_with("text/")) type += "; charset=utf-8";
  reply_.SetContentType(type);
  writer_ = MakeResultWriter(*format, [this](std::string_view text) { return reply_.Write(text); });
  return OkStatus();
}

}  // namespace hopgraph
