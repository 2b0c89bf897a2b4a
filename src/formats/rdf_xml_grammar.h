#pragma once

#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "formats/quad_builder.h"
#include "formats/xml_literal.h"

namespace hopgraph {

// Turns the events of an XML parser into statements, by section 7 of RDF 1.1 XML Syntax. It holds
// no term between events, so the batch may be taken after any. Its errors give only the cause.
class RdfXmlGrammar {
 public:
  RdfXmlGrammar(const std::string& base_iri, QuadBuilder& out);

  Status Open(const XmlName& name, std::span<XmlAttribute> attributes);
  Status Close(const XmlName& name);
  Status Characters(std::string_view text);
  Status Comment(std::string_view text);
  Status Instruction(std::string_view target, std::string_view data);

 private:
  // What an element may hold.
  enum class Content : uint8_t { kNodes, kProperties, kValue, kCollection, kXml, kNothing };

  // An open element. Nodes are IRIs, or "_:" and a label of this document.
  struct Frame {
    Content content = Content::kNodes;
    std::shared_ptr<const std::string> base;
    std::shared_ptr<const std::string> language;
    std::string node;  // The subject of its properties, or the last cell of its collection.
    uint64_t members = 0;
    // Of a property element.
    std::string predicate;
    std::string statement_iri;
    std::string datatype;
  };

  struct Attributes {
    std::optional<std::string_view> id, about, node_id, resource, datatype, parse_type;
    std::vector<std::pair<std::string, std::string_view>> properties;
  };

  StatusOr<Attributes> SortAttributes(std::span<const XmlAttribute> attributes);
  Status OpenNode(const std::string& type, const Attributes& attributes);
  Status OpenProperty(std::string predicate, const Attributes& attributes);
  // The node that an element names with at most one of these.
  StatusOr<std::string> NodeOf(std::optional<std::string_view> iri,
                               std::optional<std::string_view> node_id);
  StatusOr<std::string> IriOfId(std::string_view id);
  StatusOr<std::string> Resolve(std::string_view reference) const;
  Status AddPropertyAttributes(const std::string& node, const Attributes& attributes);
  // Gives the property element at frames_[index] its object.
  void AddObject(size_t index, Term object);
  void ExtendCollection(size_t index, std::string cell);
  void Add(std::string_view subject, std::string_view predicate, Term object);
  Term NodeTerm(std::string_view node);
  Term PlainLiteral(std::string_view text);
  std::string NewBlank();
  Status CheckSize() const;

  QuadBuilder& out_;
  std::vector<Frame> frames_;  // The first stands for the document.
  std::string text_;
  XmlLiteral xml_;
  absl::flat_hash_set<std::string> used_ids_;
  uint64_t blank_count_ = 0;
};

}  // namespace hopgraph
