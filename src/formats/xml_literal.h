#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace hopgraph {

// An element's or attribute's name with its namespace resolved.
struct XmlName {
  std::string_view space;
  std::string_view local;
  std::string_view prefix;
};

struct XmlAttribute {
  XmlName name;
  std::string_view value;
};

// Builds the lexical form of an rdf:XMLLiteral: exclusive canonical XML, with comments.
class XmlLiteral {
 public:
  void Open(const XmlName& name, std::span<XmlAttribute> attributes);
  void Close(const XmlName& name);
  void Characters(std::string_view text);
  void Comment(std::string_view text);
  void Instruction(std::string_view target, std::string_view data);

  // The number of open elements.
  size_t depth() const { return declared_at_.size(); }
  const std::string& text() const { return text_; }
  void Clear() { text_.clear(); }

 private:
  void PutName(const XmlName& name);
  void PutAttributeValue(std::string_view value);
  void PutEscaped(std::string_view text, std::string_view specials);

  std::string text_;
  // By prefix, the namespaces that the open elements declare in the text, outermost first.
  std::map<std::string, std::vector<std::string>> spaces_;
  // The prefixes that each open element declares.
  std::vector<std::vector<std::string>> declared_at_;
};

}  // namespace hopgraph
