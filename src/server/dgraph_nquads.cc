#include "server/dgraph_nquads.h"

#include <cstring>

#include "base/text.h"
#include "dql/edge_builder.h"
#include "formats/lexical.h"
#include "proto/dgraph.pb.h"
#include "server/dgraph_binary.h"
#include "term/uid.h"

namespace hopgraph {
namespace {

constexpr std::string_view kWildcard = "_STAR_ALL";

class NQuadReader {
 public:
  NQuadReader(dql::Action action, dql::Edges& edges) : action_(action), builder_(edges) {}

  Status Read(const api::NQuad& nquad) {
    HG_ASSIGN_OR_RETURN(const Term subject, Node(nquad.subject()));
    Predicate predicate;
    if (nquad.predicate() != kWildcard) {
      HG_ASSIGN_OR_RETURN(predicate, builder_.FindPredicate(nquad.predicate()));
    }
    if (!nquad.lang().empty()) {
      if (!IsLanguageTag(nquad.lang()))
        return InvalidArgument("'{}' is not a language tag", nquad.lang());
      predicate.language = builder_.arena().Make(Kind::kString, nquad.lang());
    }
    HG_ASSIGN_OR_RETURN(const Object object, ObjectOf(nquad, predicate));
    if (!predicate.name.bound() && object.term.bound()) {
      return InvalidArgument("a wildcard predicate needs a wildcard object");
    }
    if (!object.term.bound() && action_ == dql::Action::kSet) {
      return InvalidArgument("a wildcard can only be deleted");
    }
    facets_.clear();
    for (const api::Facet& facet : nquad.facets()) {
      if (facet.key().empty()) return InvalidArgument("a facet needs a key");
      HG_ASSIGN_OR_RETURN(const Term value, FacetValue(facet));
      facets_.push_back({facet.key(), value});
    }
    return builder_.Add(subject, predicate, object, facets_, 0);
  }

 private:
  using Object = dql::EdgeBuilder::Object;
  using Predicate = dql::EdgeBuilder::Predicate;

  // Unbound unless `text` is `function`(variable).
  Term Variable(std::string_view text, std::string_view function, std::string_view kind) {
    if (!text.ends_with(')') || TakeUntil(text, '(') != function) return {};
    return builder_.Variable(kind, TrimBlanks(text.substr(0, text.size() - 1)));
  }

  StatusOr<Term> Node(std::string_view name) {
    const Term variable = Variable(name, "uid", dql::kUidOf);
    return variable.bound() ? variable : builder_.Node(name);
  }

  StatusOr<Object> Literal(const StatusOr<std::string>& text, ValueType type) {
    if (!text.ok()) return text.status();
    if (FindInvalidUtf8(*text) != std::string_view::npos)
      return InvalidArgument("the value is not UTF-8");
    return builder_.Literal(*text, type);
  }

  StatusOr<Object> ObjectOf(const api::NQuad& nquad, const Predicate& predicate) {
    if (!nquad.object_id().empty()) {
      const Term value_of = Variable(nquad.object_id(), "val", dql::kValueOf);
      if (value_of.bound()) return Object{value_of};
      HG_ASSIGN_OR_RETURN(const Term node, Node(nquad.object_id()));
      return Object{node, ValueType::kUid};
    }
    const api::Value& value = nquad.object_value();
    switch (value.val_case()) {
      case api::Value::kDefaultVal:
        if (value.default_val() == kWildcard) return Object{};
        return Object{builder_.String(predicate, value.default_val())};
      case api::Value::kStrVal:
        return Object{builder_.String(predicate, value.str_val()), ValueType::kString};
      case api::Value::kIntVal:
        return Object{Term::Integer(value.int_val()), ValueType::kInt};
      case api::Value::kDoubleVal:
        return Object{Term::Double(value.double_val()), ValueType::kFloat};
      case api::Value::kBoolVal:
        return Object{Term::Boolean(value.bool_val()), ValueType::kBool};
      case api::Value::kUidVal:
        if (value.uid_val() == 0) return InvalidArgument("no node has the uid 0");
        return Object{Term::Node(NodeOfUid(value.uid_val())), ValueType::kUid};
      case api::Value::kBytesVal:
        return Literal(value.bytes_val(), ValueType::kBinary);
      case api::Value::kGeoVal:
        return Literal(DecodeWellKnownBinary(value.geo_val()), ValueType::kGeo);
      case api::Value::kDatetimeVal:
        return Literal(DecodeGoTime(value.datetime_val()), ValueType::kDateTime);
      case api::Value::kPasswordVal:
        return Literal(value.password_val(), ValueType::kPassword);
      case api::Value::kBigfloatVal:
        return Literal(value.bigfloat_val(), ValueType::kBigFloat);
      case api::Value::kVfloat32Val:
        return Literal(DecodeFloats(value.vfloat32_val()), ValueType::kVector);
      default:
        return InvalidArgument("it needs an object_id, or an object_value other than date_val");
    }
  }

  StatusOr<Term> FacetValue(const api::Facet& facet) {
    const std::string& bytes = facet.value();
    const api::Facet::ValType type = facet.val_type();
    if (type == api::Facet::STRING || type == api::Facet::DATETIME) {
      HG_ASSIGN_OR_RETURN(const Object object,
                          type == api::Facet::STRING
                              ? Literal(bytes, ValueType::kString)
                              : Literal(DecodeGoTime(bytes), ValueType::kDateTime));
      return object.term;
    }
    if (type == api::Facet::BOOL && bytes.size() == 1) return Term::Boolean(bytes[0] != 0);
    if (int64_t bits = 0; bytes.size() == sizeof(bits)) {
      std::memcpy(&bits, bytes.data(), sizeof(bits));
      if (type == api::Facet::INT) return Term::Integer(bits);
      if (type == api::Facet::FLOAT) return Term::Double(std::bit_cast<double>(bits));
    }
    return InvalidArgument("the {} bytes of the facet '{}' do not fit its type", bytes.size(),
                           facet.key());
  }

  const dql::Action action_;
  dql::EdgeBuilder builder_;
  std::vector<Facet> facets_;
};

}  // namespace

Status ReadNQuads(std::span<const api::NQuad* const> nquads, dql::Action action,
                  dql::Edges& edges) {
  if (nquads.empty()) return OkStatus();
  NQuadReader reader(action, edges);
  for (size_t i = 0; i < nquads.size(); ++i) {
    if (const Status read = reader.Read(*nquads[i]); !read.ok()) {
      return WithContext(read, fmt::format("NQuad {}", i + 1));
    }
  }
  return OkStatus();
}

}  // namespace hopgraph
