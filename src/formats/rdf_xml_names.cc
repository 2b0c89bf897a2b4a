#include "formats/rdf_xml_names.h"

#include <expat.h>

#include <memory>
#include <string>

namespace hopgraph {

std::string_view PortableXmlName(std::string_view text) {
  const std::string_view name = TrailingXmlName(text);
  const auto last_wide =
      std::find_if(name.rbegin(), name.rend(), [](unsigned char c) { return c >= 0x80; });
  if (last_wide == name.rend()) return name;
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser(
      XML_ParserCreate("UTF-8"), XML_ParserFree);
  const std::string element = "<" + std::string(name) + "/>";
  if (XML_Parse(parser.get(), element.data(), static_cast<int>(element.size()), XML_TRUE) ==
      XML_STATUS_OK) {
    return name;
  }
  return TrailingXmlName({last_wide.base(), name.end()});
}

}  // namespace hopgraph
