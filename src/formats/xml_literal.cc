#include "formats/xml_literal.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace hopgraph {

void XmlLiteral::Open(const XmlName& name, std::span<XmlAttribute> attributes) {
  text_ += '<';
  PutName(name);

  std::map<std::string, std::string_view> used = {{std::string(name.prefix), name.space}};
  for (const XmlAttribute& attribute : attributes) {
    if (!attribute.name.prefix.empty()) used.emplace(attribute.name.prefix, attribute.name.space);
  }
  used.erase("xml");
  std::vector<std::string>& declared = declared_at_.emplace_back();
  for (const auto& [prefix, space] : used) {
    std::vector<std::string>& in_scope = spaces_[prefix];
    if (in_scope.empty() ? space.empty() : in_scope.back() == space) continue;
    in_scope.emplace_back(space);
    declared.push_back(prefix);
    text_.append(prefix.empty() ? " xmlns" : " xmlns:").append(prefix);
    PutAttributeValue(space);
  }

  std::ranges::sort(attributes, {}, [](const XmlAttribute& attribute) {
    return std::pair(attribute.name.space, attribute.name.local);
  });
  for (const XmlAttribute& attribute : attributes) {
    text_ += ' ';
    PutName(attribute.name);
    PutAttributeValue(attribute.value);
  }
  text_ += '>';
}

void XmlLiteral::Close(const XmlName& name) {
  text_ += "</";
  PutName(name);
  text_ += '>';
  for (const std::string& prefix : declared_at_.back()) spaces_[prefix].pop_back();
  declared_at_.pop_back();
}

void XmlLiteral::Characters(std::string_view text) { PutEscaped(text, "&<>\r"); }

void XmlLiteral::Comment(std::string_view text) { text_ += fmt::format("<!--{}-->", text); }

void XmlLiteral::Instruction(std::string_view target, std::string_view data) {
  text_ += fmt::format("<?{}{}{}?>", target, data.empty() ? "" : " ", data);
}

void XmlLiteral::PutName(const XmlName& name) {
  text_.append(name.prefix).append(name.prefix.empty() ? "" : ":").append(name.local);
}

void XmlLiteral::PutAttributeValue(std::string_view value) {
  text_ += "=\"";
  PutEscaped(value, "&<\"\t\n\r");
  text_ += '"';
}

void XmlLiteral::PutEscaped(std::string_view text, std::string_view specials) {
  for (const char c : text) {
    if (specials.find(c) == std::string_view::npos) {
      text_ += c;
    } else if (c < ' ') {
      text_ += fmt::format("&#x{:X};", static_cast<int>(c));
    } else {
      text_ += c == '&' ? "&amp;" : c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&quot;";
    }
  }
}

}  // namespace hopgraph
