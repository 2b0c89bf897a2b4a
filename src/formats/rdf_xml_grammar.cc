#include "formats/rdf_xml_grammar.h"

#include <absl/strings/match.h>

#include <utility>

#include "formats/limits.h"
#include "formats/rdf_xml_names.h"
#include "term/iri.h"
#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

bool IsBlankText(std::string_view text) {
  return text.find_first_not_of(" \t\n\r") == std::string_view::npos;
}

StatusOr<std::string> IriOf(const XmlName& name) {
  if (name.space.empty()) return InvalidArgument("the name '{}' has no namespace", name.local);
  if (name.space.size() > kMaxNamespaceBytes) return NamespaceTooLong();
  std::string iri = std::string(name.space).append(name.local);
  HG_RETURN_IF_ERROR(CheckIri(iri));
  return iri;
}

Status CheckXmlName(std::string_view text) {
  if (!text.empty() && TrailingXmlName(text) == text) return OkStatus();
  return InvalidArgument("rdf:ID and rdf:nodeID take an XML name, which '{}' is not", text);
}

}  // namespace

RdfXmlGrammar::RdfXmlGrammar(const std::string& base_iri, QuadBuilder& out) : out_(out) {
  frames_.push_back({.base = std::make_shared<std::string>(base_iri),
                     .language = std::make_shared<std::string>()});
}

Status RdfXmlGrammar::Open(const XmlName& name, std::span<XmlAttribute> attributes) {
  if (frames_.size() + xml_.depth() > kMaxNesting) return NestingTooDeep();
  const Frame& parent = frames_.back();
  const Content content = parent.content;
  if (content == Content::kXml) {
    xml_.Open(name, attributes);
    return CheckSize();
  }
  if (content == Content::kNothing || !parent.datatype.empty() || !IsBlankText(text_)) {
    return InvalidArgument("this property already has its value");
  }
  text_.clear();
  frames_.push_back({.base = parent.base, .language = parent.language});
  HG_ASSIGN_OR_RETURN(std::string iri, IriOf(name));
  if (frames_.size() == 2 && RdfName(iri) == "RDF") {
    // Only its xml: attributes mean anything.
    const auto others = std::ranges::partition(
        attributes, [](const XmlAttribute& attribute) { return attribute.name.prefix == "xml"; });
    return SortAttributes({attributes.begin(), others.begin()}).status();
  }
  HG_ASSIGN_OR_RETURN(const Attributes sorted, SortAttributes(attributes));
  return content == Content::kProperties ? OpenProperty(std::move(iri), sorted)
                                         : OpenNode(iri, sorted);
}

Status RdfXmlGrammar::Close(const XmlName& name) {
  if (xml_.depth() > 0) {
    xml_.Close(name);
    return CheckSize();
  }
  const size_t index = frames_.size() - 1;
  const Frame& frame = frames_.back();
  if (frame.content == Content::kValue) {
    AddObject(index, frame.datatype.empty() ? PlainLiteral(text_)
                                            : MakeLiteral(text_, frame.datatype, out_.arena()));
    text_.clear();
  } else if (frame.content == Content::kXml) {
    AddObject(index, MakeLiteral(xml_.text(), rdf::kXmlLiteral, out_.arena()));
    xml_.Clear();
  } else if (frame.content == Content::kCollection) {
    ExtendCollection(index, std::string(rdf::kNil));
  }
  frames_.pop_back();
  return OkStatus();
}

Status RdfXmlGrammar::Characters(std::string_view text) {
  if (frames_.back().content == Content::kXml) {
    xml_.Characters(text);
  } else if (frames_.back().content == Content::kValue) {
    text_ += text;
  } else if (!IsBlankText(text)) {
    return InvalidArgument("text is not allowed here");
  }
  return CheckSize();
}

Status RdfXmlGrammar::Comment(std::string_view text) {
  if (frames_.back().content == Content::kXml) xml_.Comment(text);
  return CheckSize();
}

Status RdfXmlGrammar::Instruction(std::string_view target, std::string_view data) {
  if (frames_.back().content == Content::kXml) xml_.Instruction(target, data);
  return CheckSize();
}

StatusOr<RdfXmlGrammar::Attributes> RdfXmlGrammar::SortAttributes(
    std::span<const XmlAttribute> attributes) {
  Attributes sorted;
  for (auto [name, value] : attributes) {
    const std::string_view start = name.prefix.empty() ? name.local : name.prefix;
    if (name.prefix == "xml" && name.local == "base") {
      HG_ASSIGN_OR_RETURN(std::string base, Resolve(value));
      if (base.size() > kMaxNamespaceBytes) return NamespaceTooLong();
      frames_.back().base = std::make_shared<std::string>(std::move(base));
    } else if (name.prefix == "xml" && name.local == "lang") {
      if (!value.empty() && !IsLanguageTag(value)) {
        return InvalidArgument("'{}' is not a language tag", value);
      }
      frames_.back().language = std::make_shared<std::string>(value);
    }
    if (absl::StartsWithIgnoreCase({start.data(), start.size()}, "xml")) continue;

    // The first version of RDF/XML let these go without a prefix.
    constexpr std::array<std::string_view, 5> kBare = {"ID", "about", "resource", "parseType",
                                                       "type"};
    if (name.space.empty() && std::ranges::count(kBare, name.local) > 0) name.space = rdf::kPrefix;
    HG_ASSIGN_OR_RETURN(std::string iri, IriOf(name));
    const std::string_view rdf_name = RdfName(iri);
    if (rdf_name == "ID") {
      sorted.id = value;
    } else if (rdf_name == "about") {
      sorted.about = value;
    } else if (rdf_name == "nodeID") {
      sorted.node_id = value;
    } else if (rdf_name == "resource") {
      sorted.resource = value;
    } else if (rdf_name == "datatype") {
      sorted.datatype = value;
    } else if (rdf_name == "parseType") {
      sorted.parse_type = value;
    } else if (IsSyntaxName(rdf_name) || rdf_name == "li" || rdf_name == "Description") {
      return InvalidArgument("rdf:{} cannot be an attribute", rdf_name);
    } else {
      sorted.properties.emplace_back(std::move(iri), value);
    }
  }
  return sorted;
}

Status RdfXmlGrammar::OpenNode(const std::string& type, const Attributes& attributes) {
  const std::string_view rdf_name = RdfName(type);
  if (IsSyntaxName(rdf_name) || rdf_name == "li") {
    return InvalidArgument("rdf:{} cannot be a node element", rdf_name);
  }
  if (attributes.resource || attributes.datatype || attributes.parse_type) {
    return InvalidArgument(
        "a node element cannot have rdf:resource, rdf:datatype or rdf:parseType");
  }
  if (attributes.id && (attributes.about || attributes.node_id)) {
    return InvalidArgument("a node cannot have rdf:ID beside rdf:about or rdf:nodeID");
  }
  Frame& frame = frames_.back();
  frame.content = Content::kProperties;
  HG_ASSIGN_OR_RETURN(frame.node, attributes.id ? IriOfId(*attributes.id)
                                                : NodeOf(attributes.about, attributes.node_id));

  const size_t parent = frames_.size() - 2;
  if (frames_[parent].content == Content::kValue) {
    frames_[parent].content = Content::kNothing;
    AddObject(parent, NodeTerm(frame.node));
  } else if (frames_[parent].content == Content::kCollection) {
    ExtendCollection(parent, NewBlank());
    Add(frames_[parent].node, rdf::kFirst, NodeTerm(frame.node));
  }
  if (rdf_name != "Description") Add(frame.node, rdf::kType, out_.RecurringName(type));
  return AddPropertyAttributes(frame.node, attributes);
}

Status RdfXmlGrammar::OpenProperty(std::string predicate, const Attributes& attributes) {
  const std::string_view rdf_name = RdfName(predicate);
  if (IsSyntaxName(rdf_name) || rdf_name == "Description") {
    return InvalidArgument("rdf:{} cannot be a property element", rdf_name);
  }
  if (attributes.about) return InvalidArgument("a property element cannot have rdf:about");
  const bool names_object =
      attributes.resource || attributes.node_id || !attributes.properties.empty();
  if ((names_object && attributes.datatype) ||
      (attributes.parse_type && (names_object || attributes.datatype))) {
    return InvalidArgument("rdf:parseType and rdf:datatype allow no other attribute but rdf:ID");
  }

  const size_t index = frames_.size() - 1;
  Frame& frame = frames_.back();
  frame.predicate = rdf_name == "li"
                        ? fmt::format("{}_{}", rdf::kPrefix, ++frames_[index - 1].members)
                        : std::move(predicate);
  if (attributes.id) {
    HG_ASSIGN_OR_RETURN(frame.statement_iri, IriOfId(*attributes.id));
  }
  if (attributes.datatype) {
    HG_ASSIGN_OR_RETURN(frame.datatype, Resolve(*attributes.datatype));
  }
  if (names_object || attributes.parse_type == "Resource") {
    frame.content = names_object ? Content::kNothing : Content::kProperties;
    HG_ASSIGN_OR_RETURN(frame.node, NodeOf(attributes.resource, attributes.node_id));
    AddObject(index, NodeTerm(frame.node));
    return AddPropertyAttributes(frame.node, attributes);
  }
  frame.content = !attributes.parse_type                  ? Content::kValue
                  : attributes.parse_type == "Collection" ? Content::kCollection
                                                          : Content::kXml;
  return OkStatus();
}

StatusOr<std::string> RdfXmlGrammar::NodeOf(std::optional<std::string_view> iri,
                                            std::optional<std::string_view> node_id) {
  if (iri && node_id) return InvalidArgument("a node cannot have both an IRI and an rdf:nodeID");
  if (iri) return Resolve(*iri);
  if (!node_id) return NewBlank();
  HG_RETURN_IF_ERROR(CheckXmlName(*node_id));
  return fmt::format("_:{}_", *node_id);  // An XML name may end with a dot, but a label may not.
}

StatusOr<std::string> RdfXmlGrammar::IriOfId(std::string_view id) {
  HG_RETURN_IF_ERROR(CheckXmlName(id));
  HG_ASSIGN_OR_RETURN(std::string iri, Resolve(fmt::format("#{}", id)));
  if (!used_ids_.insert(iri).second) return InvalidArgument("rdf:ID '{}' is used twice", id);
  return iri;
}

StatusOr<std::string> RdfXmlGrammar::Resolve(std::string_view reference) const {
  HG_ASSIGN_OR_RETURN(std::string iri, ResolveIri(*frames_.back().base, reference));
  HG_RETURN_IF_ERROR(CheckIri(iri));
  return iri;
}

Status RdfXmlGrammar::AddPropertyAttributes(const std::string& node, const Attributes& attributes) {
  for (const auto& [predicate, value] : attributes.properties) {
    if (predicate == rdf::kType) {
      HG_ASSIGN_OR_RETURN(const std::string type, Resolve(value));
      Add(node, predicate, out_.RecurringName(type));
    } else {
      Add(node, predicate, PlainLiteral(value));
    }
  }
  return OkStatus();
}

void RdfXmlGrammar::AddObject(size_t index, Term object) {
  const Frame& property = frames_[index];
  const std::string& subject = frames_[index - 1].node;
  Add(subject, property.predicate, object);
  if (property.statement_iri.empty()) return;
  out_.Reify(out_.Name(property.statement_iri), NodeTerm(subject),
             out_.RecurringName(property.predicate), object);
}

void RdfXmlGrammar::ExtendCollection(size_t index, std::string cell) {
  std::string& last = frames_[index].node;
  last.empty() ? AddObject(index, NodeTerm(cell)) : Add(last, rdf::kRest, NodeTerm(cell));
  last = std::move(cell);
}

void RdfXmlGrammar::Add(std::string_view subject, std::string_view predicate, Term object) {
  out_.Add(NodeTerm(subject), out_.RecurringName(predicate), object);
}

Term RdfXmlGrammar::NodeTerm(std::string_view node) {
  return node.starts_with("_:") ? out_.Blank(node.substr(2)) : out_.RecurringName(node);
}

Term RdfXmlGrammar::PlainLiteral(std::string_view text) {
  const std::string& language = *frames_.back().language;
  return out_.arena().Make(language.empty() ? Kind::kString : Kind::kLangString, text, language);
}

// No XML name starts with a digit.
std::string RdfXmlGrammar::NewBlank() { return fmt::format("_:{}", blank_count_++); }

Status RdfXmlGrammar::CheckSize() const {
  return text_.size() + xml_.text().size() <= kMaxRecordBytes ? OkStatus() : RecordTooLong();
}

}  // namespace hopgraph
