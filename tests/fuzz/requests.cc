// What clients send besides queries and files: HTTP's fields, the packed values of gRPC calls, the
// tokens and positions that they hand back, and the shell's scripts.
#include <absl/strings/escaping.h>

#include "ask/step_token.h"
#include "channel/gzip_messages.h"
#include "cli/feed_source.h"
#include "coordinator/statement_check.h"
#include "driver.h"
#include "monitor/redaction.h"
#include "output.h"
#include "proto/dgraph.pb.h"
#include "proto/hopgraph.pb.h"
#include "server/address.h"
#include "server/arrays.h"
#include "server/browser_policy.h"
#include "server/dgraph_nquads.h"
#include "server/dgraph_protocol.h"
#include "server/multipart.h"
#include "server/negotiation.h"
#include "server/parameters.h"
#include "server/wire.h"
#include "shell/splitter.h"
#include "term/iri.h"
#include "term/literal.h"

namespace hopgraph::fuzz {
namespace {

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

bool CheckParameters(std::string_view text) {
  Parameters parameters;
  if (!Accepted(parameters.Parse(text), kInvalid)) return false;
  std::string escaped;
  for (const auto& [name, value] : parameters.entries()) {
    Accepted(parameters.Flag(name, false).status(), kInvalid);
    for (const unsigned char c : name) escaped += fmt::format("%{:02x}", c);
    escaped += '=';
    for (const unsigned char c : value) escaped += fmt::format("%{:02X}", c);
    escaped += '&';
  }
  Parameters again;
  Require(again.Parse(escaped).ok() && again.entries() == parameters.entries(), escaped);
  return true;
}

bool CheckAccept(std::string_view field) {
  constexpr std::array kOffers = {Format::kJson, Format::kCsv, Format::kTurtle};
  AcceptsGzip(field);
  FormatOfMediaType(field);
  FormatOfFileName(field);
  const std::optional<Format> best = Negotiate(field, kOffers);
  // A choice among all is acceptable alone, and none is if there is no choice.
  for (const Format& offer : kOffers) {
    if (!best || offer == best) Require(Negotiate(field, {&offer, 1}) == best, field);
  }
  return best.has_value();
}

// The Content-Type, and the body.
bool CheckMultipart(std::string_view body) {
  const std::string_view content_type = TakeLine(body);
  const auto parts = SplitMultipart(content_type, body);
  if (!Accepted(parts.status(), kInvalid)) return false;
  const char* next = body.data();
  for (const FormPart& part : *parts) {
    if (part.content.empty()) continue;
    Require(part.content.data() >= next);
    next = part.content.data() + part.content.size();
  }
  Require(next <= body.data() + body.size());
  return true;
}

// The fields Host and Origin.
bool CheckHost(std::string_view text) {
  static const BrowserPolicy policy = BrowserPolicy::Make({"https://a.example"}, true).value();
  const std::string host(TakeLine(text));
  HttpHead head;
  const Status allowed = policy.Check(
      {.method = "GET", .fields = {{"Host", host}, {"Origin", std::string(text)}}}, head);
  const StatusOr<Address> address = ParseAddress(host);
  if (allowed.ok() && !host.empty()) Require(address.ok() && address->IsLoopback(), host);
  if (!Accepted(address.status(), kInvalid)) return false;
  Require(ParseAddress(address->ToString()).value_or(Address()) == *address, host);
  return true;
}

bool CheckAlteration(std::string_view body) {
  return Accepted(ParseAlteration(std::string(body)).status(), kInvalid);
}

bool CheckRedaction(std::string_view text) {
  Require(text.starts_with(BeforeSecrets(text)) && BeforeSecrets(text).find('"') == text.npos);
  RedactQuery(text);
  RedactPlan(text);
  RedactUrls(std::string(text));
  return true;
}

bool CheckNQuad(std::string_view bytes) {
  const google::protobuf::LogSilencer quiet;
  api::NQuad nquad;
  if (!nquad.ParseFromString(std::string(bytes))) return false;
  const std::array<const api::NQuad*, 1> nquads = {&nquad};
  dql::Edges edges;
  if (!Accepted(ReadNQuads(nquads, dql::Action::kErase, edges), kInvalid)) return false;
  Require(edges.size() == 1 && !ToString(edges.objects[0]).empty());
  return true;
}

Texts NQuads() {
  using std::string_literals::operator""s;
  const std::string time = "\1\0\0\0\x0e\xb0\0\0\0\0\0\0\5\0\x3c"s;
  const std::string point = "\1\1\0\0\0"s + std::string(16, '\0');
  std::array<api::NQuad, 6> nquads;
  nquads[0].set_object_id("uid(v)");
  nquads[1].mutable_object_value()->set_str_val("a");
  nquads[1].set_lang("en");
  nquads[2].mutable_object_value()->set_datetime_val(time);
  nquads[3].mutable_object_value()->set_geo_val(point);
  nquads[4].mutable_object_value()->set_geo_val("\0\0\0\0\4\0\0\0\1"s + point);
  nquads[5].mutable_object_value()->set_vfloat32_val("\0\0\x80\x3f"s);
  api::Facet& facet = *nquads[0].add_facets();
  facet.set_key("k");
  facet.set_val_type(api::Facet::DATETIME);
  facet.set_value(time);
  Texts seeds;
  for (api::NQuad& nquad : nquads) {
    nquad.set_subject("0x1");
    nquad.set_predicate("p");
    seeds.push_back(nquad.SerializeAsString());
  }
  return seeds;
}

bool CheckGzipped(std::string_view bytes) {
  const google::protobuf::LogSilencer quiet;
  api::Request request;
  const auto parses = [&](size_t size) {
    return ParseGzipped(grpc::Slice(bytes.data(), size), &request).ok();
  };
  if (!parses(bytes.size())) return false;
  for (size_t size = 0; size < bytes.size(); ++size) Require(!parses(size));
  return true;
}

std::string GzippedRequest() {
  api::Request request;
  request.set_query("{ q(func: uid(1, 1, 1, 1, 1, 1)) { uid } }");
  request.set_commit_now(true);
  return Compressed(Compression::kGzip, request.SerializeAsString());
}

bool CheckLoaded(const StatusOr<Quads>& quads) {
  if (!Accepted(quads.status(), kInvalid)) return false;
  const StatusOr<Quads> checked = CheckStatements(*quads);
  if (!Accepted(checked.status(), kInvalid)) return false;
  Require(CheckStatements(*checked).value().objects == checked->objects);
  return true;
}

bool CheckQuads(std::string_view bytes) { return CheckLoaded(UnpackQuads(bytes)); }

bool CheckArrays(std::string_view bytes) {
  v1::Result::Rows rows;
  return rows.ParseFromString(std::string(bytes)) && CheckLoaded(QuadsOfArrays(rows));
}

void EncodeAsArrays(const Quads& quads, std::string& out) {
  v1::Result::Rows rows;
  rows.set_count(quads.size());
  for (const Column* column : {&quads.subjects, &quads.predicates, &quads.objects, &quads.graphs}) {
    EncodeArray(*column, 0, quads.size(), *rows.add_arrays());
  }
  out += rows.SerializeAsString();
}

Texts SampleLoads(void (*encode)(const Quads&, std::string&)) {
  const Column terms = SampleTerms();
  const OwnedTerm name = OwnedTerm::Name("x:a");
  Texts seeds;
  for (size_t row = 0; row < terms.size(); ++row) {
    if (!terms[row].is_literal()) continue;
    Quads quads;
    quads.Append(name.get(), name.get(), terms[row]);
    seeds.push_back(Encoded(encode, quads));
  }
  return seeds;
}

bool CheckStep(std::string_view token) {
  const StatusOr<ask::StepToken> step = ask::DecodeStep(token);
  if (!Accepted(step.status(), kInvalid)) return false;
  RequireEqual(ask::Encode(*step), token);
  // It will stand between '<' and '>' in a query.
  Require(
      std::ranges::none_of(step->predicate, [](unsigned char c) { return IsForbiddenInIri(c); }),
      step->predicate);
  return true;
}

// Changes to a token's base 64 would seldom leave its fields whole.
bool CheckStepFields(std::string_view fields) {
  return CheckStep(absl::WebSafeBase64Escape({fields.data(), fields.size()}));
}

bool CheckPosition(std::string_view text) {
  const StatusOr<SourcePosition> position = SourcePosition::Parse(std::string(text));
  if (!Accepted(position.status(), absl::StatusCode::kFailedPrecondition)) return false;
  const std::string printed = position->Print();
  RequireEqual(SourcePosition::Parse(printed).value().Print(), printed);
  return true;
}

// The entries are parts of the script, in order, and each starts on the line that it names.
bool CheckScript(std::string_view script) {
  const shell::SplitText split = shell::Split(script);
  // A lone CR does not end a line of the script, but a position counts it as the parsers do.
  for (size_t at = 0; at < script.size(); ++at) {
    if (script[at] == '\r' && !script.substr(at).starts_with("\r\n")) return split.complete;
  }
  std::string_view line;
  uint64_t number = 0;
  for (const shell::Entry& entry : split.entries) {
    Require(!entry.text.empty() && entry.start.line >= number, entry.text);
    std::string_view text = entry.text;
    for (uint64_t wanted = entry.start.line; !text.empty(); ++wanted) {
      for (; number < wanted; ++number) line = TakeLine(script);
      const std::string_view part = TakeLine(text);
      const size_t at = line.find(part);
      Require(at != std::string_view::npos, entry.text);
      line.remove_prefix(at + part.size());
    }
  }
  return split.complete;
}

}  // namespace

std::vector<Decoder> Decoders() {
  return {
      {"parameters", CheckParameters, {"query=ASK+%7B%7D&explain=true&a&a=%C3%A9"}},
      {"accept", CheckAccept, {"text/*;q=0.5, text/csv;a=\"b,c\";q=1.0, */*;q=0, gzip"}},
      {"multipart",
       CheckMultipart,
       {"multipart/form-data; boundary=\"b\"\n--b\r\nContent-Disposition: form-data; "
        "filename=\"a.ttl\"\r\nContent-Type: text/turtle\r\n\r\nx\r\n--b\r\n\r\ny\r\n--b--\r\n"}},
      {"host", CheckHost, {"localhost:8080\nhttp://localhost:8080", "[::1]:80\nhttps://a.example"}},
      {"alteration", CheckAlteration, {R"({"drop_op": "TYPE", "drop_value": "T"})", "a: int ."}},
      {"redaction", CheckRedaction, {"SELECT * { <http://u:p@h/a?b#c> ?p 'x', \"y\" }\n  z"}},
      {"nquad", CheckNQuad, NQuads()},
      {"gzipped", CheckGzipped, {GzippedRequest()}},
      {"quads", CheckQuads, SampleLoads(EncodeQuads)},
      {"arrays", CheckArrays, SampleLoads(EncodeAsArrays)},
      {"step", CheckStep, {ask::Encode({"x:p", false, OwnedTerm::Name("x:a")})}},
      {"step-fields",
       CheckStepFields,
       {"+ x:p   ", "- x:p <  x:a", "+ x:p @ en a b", "+ x:p ^  a",
        "+ x:p ^ http://www.w3.org/2001/XMLSchema#integer 7"}},
      {"position", CheckPosition, {SourcePosition{{120, 3}, "0a1b", "2c3d", "_:f"}.Print()}},
      {"script",
       CheckScript,
       {"\\timing off\r\nASK { <x:a;b> ?p ';', \"\"\"c;\n\\\"d\"\"\" ; ?q 1 }; BEGIN; # e;\nquit",
        "{ q(func: regexp(a, /;\\/}/)) {\n uid } };\nSELECT (1 < 2\n\\reset\n"}},
  };
}

}  // namespace hopgraph::fuzz
