// Dgraph's /login.
#include <simdjson.h>

#include "access/authenticator.h"
#include "server/http_call.h"

namespace hopgraph {
namespace {

// An absent or null field keeps its value.
template <class Value>
bool ReadLoginField(const simdjson::dom::object& object, std::string_view name, Value& value) {
  simdjson::dom::element field;
  return object[name].get(field) != simdjson::SUCCESS || field.is_null() ||
         field.get(value) == simdjson::SUCCESS;
}

}  // namespace

Status ServeLogin(HttpCall& call) {
  HG_RETURN_IF_ERROR(call.AllowMethods({"POST"}));
  HG_ASSIGN_OR_RETURN(const std::string body, call.ReadBody(limits::kLoginBytes));
  simdjson::dom::parser parser;
  simdjson::dom::object object;
  LoginRequest request;
  std::string_view user;
  if (parser.parse(body.data(), body.size()).get(object) != simdjson::SUCCESS ||
      !ReadLoginField(object, "userid", user) ||
      !ReadLoginField(object, "password", request.password) ||
      !ReadLoginField(object, "namespace", request.space) ||
      !ReadLoginField(object, "refresh_token", request.refresh_token)) {
    return InvalidArgument(
        R"(the body is a JSON object with "userid", "password" and any "namespace", or with )"
        R"("refresh_token")");
  }
  request.user = user;
  HG_ASSIGN_OR_RETURN(const Tokens tokens, call.gate().Login(request));
  call.reply().SetContentType(kJson);
  call.reply().head().Add("Cache-Control", "no-store");
  return call.reply().Write(fmt::format(R"({{"data":{{"accessJWT":"{}","refreshJWT":"{}"}}}})",
                                        tokens.access, tokens.refresh));
}

}  // namespace hopgraph
