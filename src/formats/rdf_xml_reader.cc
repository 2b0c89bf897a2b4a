// Feeds RdfXmlGrammar from Expat, which bounds the expansion of entities and fetches nothing.
#include <expat.h>

#include <memory>
#include <utility>
#include <vector>

#include "formats/chunk_reader.h"
#include "formats/rdf_xml_grammar.h"
#include "formats/readers.h"
#include "formats/text_position.h"
#include "term/iri.h"

namespace hopgraph {
namespace {

constexpr char kNameSeparator = '\1';  // No XML document can hold it.

XmlName SplitName(std::string_view name) {
  const size_t first = name.find(kNameSeparator);
  if (first == std::string_view::npos) return {.local = name};
  const std::string_view rest = name.substr(first + 1);
  const size_t second = rest.find(kNameSeparator);
  return {name.substr(0, first), rest.substr(0, second),
          second == std::string_view::npos ? std::string_view() : rest.substr(second + 1)};
}

class RdfXmlReader {
 public:
  RdfXmlReader(const ReadOptions& options, const EmitQuads& emit)
      : options_(options),
        out_(options.graph, FreshBlankPrefix()),
        emitter_(options, emit),
        grammar_(options.base_iri, out_),
        parser_(XML_ParserCreateNS(nullptr, kNameSeparator), XML_ParserFree) {
    HG_CHECK(parser_ != nullptr);
    XML_Parser parser = parser_.get();
    XML_SetReturnNSTriplet(parser, XML_TRUE);
    XML_SetUserData(parser, this);
    XML_SetElementHandler(parser, Handler<&RdfXmlReader::Open>, Handler<&RdfXmlReader::Close>);
    XML_SetCharacterDataHandler(parser, Handler<&RdfXmlReader::Characters>);
    XML_SetCommentHandler(parser, Handler<&RdfXmlReader::Comment>);
    XML_SetProcessingInstructionHandler(parser, Handler<&RdfXmlReader::Instruction>);
    // Without these two, Expat would silently drop the entities that it does not fetch.
    XML_SetExternalEntityRefHandler(parser,
                                    [](auto... /*entity*/) -> int { return XML_STATUS_ERROR; });
    XML_SetNotStandaloneHandler(parser, [](void* /*reader*/) -> int { return XML_STATUS_ERROR; });
  }

  Status Run(ByteSource& source) {
    ChunkReader chunks(source, options_.chunk_bytes,
                       [](std::string_view text) { return text.size(); });
    Buffer<char> bytes;
    while (!chunks.exhausted()) {
      if (unfinished_bytes_ > kMaxRecordBytes) return Error(Message(RecordTooLong()));
      // Expat scans an unfinished tag again on each call, so the calls grow with it.
      bytes.clear();
      do {
        HG_RETURN_IF_ERROR(
            ReadError(options_.document_name, position(), chunks.Next(bytes, bytes.size())));
      } while (bytes.size() < unfinished_bytes_ / 4 && !chunks.exhausted());
      unfinished_bytes_ += bytes.size();
      if (XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()),
                    chunks.exhausted() ? XML_TRUE : XML_FALSE) != XML_STATUS_OK) {
        return status_.ok() ? Error(ExpatProblem()) : status_;
      }
    }
    return emitter_.Finish(out_.Take());
  }

 private:
  // Makes a callback of a method.
  template <auto Method, class... Args>
  static void Handler(void* self, Args... args) {
    auto& reader = *static_cast<RdfXmlReader*>(self);
    if (reader.status_.ok()) reader.AfterEvent((reader.*Method)(args...));
  }

  Status Open(const char* name, const char** attributes) {
    attributes_.clear();
    for (; attributes[0] != nullptr; attributes += 2) {
      attributes_.push_back({SplitName(attributes[0]), attributes[1]});
    }
    return grammar_.Open(SplitName(name), attributes_);
  }
  Status Close(const char* name) { return grammar_.Close(SplitName(name)); }
  Status Characters(const char* text, int size) {
    return grammar_.Characters({text, static_cast<size_t>(size)});
  }
  Status Comment(const char* text) { return grammar_.Comment(text); }
  Status Instruction(const char* target, const char* data) {
    return grammar_.Instruction(target, data);
  }

  void AfterEvent(const Status& outcome) {
    unfinished_bytes_ = 0;
    if (!outcome.ok()) {
      status_ = Error(Message(outcome));
    } else if (out_.full()) {
      status_ = emitter_.Emit(out_.Take());
    }
    if (!status_.ok()) XML_StopParser(parser_.get(), XML_FALSE);
  }

  std::string ExpatProblem() const {
    const XML_Error error = XML_GetErrorCode(parser_.get());
    if (error == XML_ERROR_EXTERNAL_ENTITY_HANDLING || error == XML_ERROR_NOT_STANDALONE) {
      return "external entities, external DTDs and parameter entities are not read";
    }
    return fmt::format("bad XML: {}", XML_ErrorString(error));
  }

  TextPosition position() const {
    return {XML_GetCurrentLineNumber(parser_.get()), XML_GetCurrentColumnNumber(parser_.get()) + 1};
  }
  Status Error(std::string_view cause) const {
    return FatalSyntaxError(options_, position(), cause);
  }

  const ReadOptions& options_;
  QuadBuilder out_;
  QuadEmitter emitter_;
  RdfXmlGrammar grammar_;
  const std::unique_ptr<XML_ParserStruct, void (*)(XML_Parser)> parser_;
  std::vector<XmlAttribute> attributes_;
  size_t unfinished_bytes_ = 0;  // Given to Expat since its last event.
  Status status_;
};

}  // namespace

Status ReadRdfXml(ByteSource& source, const ReadOptions& options, const EmitQuads& emit) {
  return RdfXmlReader(options, emit).Run(source);
}

}  // namespace hopgraph
