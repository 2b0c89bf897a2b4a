// The web console's files. They hold no data, so anyone may fetch them.
#include "server/http_call.h"

namespace hopgraph {
namespace {

// Only the bundle runs, only this server is reached, and no string can become markup.
constexpr std::string_view kConsolePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'";

}  // namespace

Status ServeConsoleFile(HttpCall& call, const ConsoleFile& file) {
  call.visit().Classify(RequestKind::kProbe);
  HG_RETURN_IF_ERROR(call.AllowMethods({"GET", "HEAD"}));
  HttpHead& head = call.reply().head();
  head.Add("Content-Security-Policy", kConsolePolicy);
  head.Add("Referrer-Policy", "no-referrer");
  head.Add("Cache-Control", file.path == "/" ? "no-cache" : "max-age=31536000, immutable");
  call.reply().SetContentType(file.type);
  return call.reply().Write(file.bytes);
}

}  // namespace hopgraph
