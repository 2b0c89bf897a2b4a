#include <absl/container/flat_hash_map.h>

#include <deque>
#include <string>
#include <vector>

#include "base/text.h"
#include "formats/lexical.h"
#include "formats/quad_builder.h"
#include "formats/readers.h"
#include "formats/turtle_cursor.h"
#include "term/iri.h"
#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

// Recursive descent, with a method for each production. A statement may be of any length, so a
// batch may end before any object; the terms that must outlive it are kept in frames_ and graph_.
class TurtleParser {
 public:
  TurtleParser(ByteSource& source, const ReadOptions& options, const EmitQuads& emit)
      : allow_graphs_(options.format == Format::kTriG),
        in_(source, options),
        out_(options.graph, FreshBlankPrefix()),
        emitter_(options, emit),
        base_(options.base_iri),
        graph_(out_.default_graph()),
        frames_(1) {}

  Status Run() {
    while (!in_.AtEnd()) HG_RETURN_IF_ERROR(ParseStatement());
    HG_RETURN_IF_ERROR(in_.status());
    return emitter_.Finish(out_.Take());
  }

 private:
  // What the next object belongs to, at one level of nesting.
  struct Frame {
    Term subject;
    Term predicate;
  };

  // What a subject's form allows after it.
  enum class Subject : uint8_t { kNode, kCollection, kPropertyList };

  Status ParseStatement() {
    HG_RETURN_IF_ERROR(EmitIfFull());
    if (in_.Peek() == '@') return ParseAtDirective();
    if (const std::string_view word = Word(); !word.empty()) {
      if (TakeKeyword(word, "PREFIX")) return ParsePrefix();
      if (TakeKeyword(word, "BASE")) return ParseBase();
      if (allow_graphs_ && TakeKeyword(word, "GRAPH")) return ParseGraphAfterKeyword();
    }
    if (allow_graphs_ && in_.Peek() == '{') return ParseGraph(out_.default_graph());
    HG_ASSIGN_OR_RETURN(const Subject subject, ParseSubject());
    if (subject == Subject::kNode && in_.Peek() == '{') {
      return allow_graphs_ ? ParseGraph(frame().subject) : in_.Error("only TriG has graphs");
    }
    HG_RETURN_IF_ERROR(ParsePropertiesOf(subject));
    return Expect('.', "'.', ';' or ','");
  }

  Status ParseAtDirective() {
    const Scanned word = ScanLanguageTag(in_.rest());
    const bool is_prefix = word.value == "prefix";
    if (!is_prefix && word.value != "base") return in_.Error("expected @prefix or @base");
    in_.Skip(word.size);
    HG_RETURN_IF_ERROR(is_prefix ? ParsePrefix() : ParseBase());
    return Expect('.', "'.'");
  }

  Status ParsePrefix() {
    in_.Peek();
    const std::string prefix(in_.rest().substr(0, PrefixSize(in_.rest())));
    in_.Skip(prefix.size());
    if (!in_.rest().starts_with(':')) return in_.Expected("a prefix that ends with ':'");
    in_.Skip(1);
    HG_RETURN_IF_ERROR(ParseNamespace());
    auto entry = prefixes_.find(prefix);
    if (entry == prefixes_.end())
      entry = prefixes_.try_emplace(prefix_names_.emplace_back(prefix)).first;
    entry->second = iri_;
    return OkStatus();
  }

  Status ParseBase() {
    HG_RETURN_IF_ERROR(ParseNamespace());
    base_ = std::string(iri_);
    return OkStatus();
  }

  // Sets iri_.
  Status ParseNamespace() {
    HG_RETURN_IF_ERROR(ParseIriRef());
    return iri_.size() <= kMaxNamespaceBytes ? OkStatus() : in_.Error(Message(NamespaceTooLong()));
  }

  Status ParseGraphAfterKeyword() {
    if (in_.TakeIf('[')) {
      HG_RETURN_IF_ERROR(Expect(']', "']'"));
      return ParseGraph(NewBlank());
    }
    HG_ASSIGN_OR_RETURN(const Term name, ParseNode("a graph's name"));
    return ParseGraph(name);
  }

  Status ParseGraph(Term name) {
    HG_RETURN_IF_ERROR(Expect('{', "'{'"));
    graph_ = name;
    while (in_.Peek() != '}') {
      HG_ASSIGN_OR_RETURN(const Subject subject, ParseSubject());
      HG_RETURN_IF_ERROR(ParsePropertiesOf(subject));
      if (!in_.TakeIf('.')) break;
    }
    graph_ = out_.default_graph();
    return Expect('}', "'.', ';', ',' or '}'");
  }

  StatusOr<Subject> ParseSubject() {
    if (in_.TakeIf('[')) {
      frame().subject = NewBlank();
      if (in_.TakeIf(']')) return Subject::kNode;
      HG_RETURN_IF_ERROR(ParseBracketedProperties(frame().subject));
      return Subject::kPropertyList;
    }
    if (in_.TakeIf('(')) {
      frame().subject = NextListNode();
      HG_RETURN_IF_ERROR(ParseItems(frame().subject));
      return Subject::kCollection;
    }
    HG_ASSIGN_OR_RETURN(frame().subject, ParseNode("a subject"));
    return Subject::kNode;
  }

  Status ParsePropertiesOf(Subject subject) {
    return subject == Subject::kPropertyList && AtEndOfProperties() ? OkStatus()
                                                                    : ParseProperties();
  }

  Status ParseProperties() {
    do {
      HG_RETURN_IF_ERROR(ParseVerb());
      do {
        HG_RETURN_IF_ERROR(ParseObject());
      } while (in_.TakeIf(','));
      if (in_.Peek() != ';') break;
      while (in_.TakeIf(';')) {
      }
    } while (!AtEndOfProperties());
    return OkStatus();
  }

  bool AtEndOfProperties() {
    const char next = in_.Peek();
    return next == '.' || next == ']' || next == '}';
  }

  Status ParseVerb() {
    if (in_.Peek() == 'a' && Word() == "a") {
      in_.Skip(1);
      iri_ = rdf::kType;
    } else {
      HG_RETURN_IF_ERROR(ParseIri("a predicate"));
    }
    frame().predicate = out_.RecurringName(iri_);
    return OkStatus();
  }

  Status ParseObject() {
    HG_RETURN_IF_ERROR(EmitIfFull());
    const char first = in_.Peek();
    if (first == '[' || first == '(') {
      in_.Skip(1);
      const Term node = first == '[' ? NewBlank() : NextListNode();
      Add(node);
      if (first == '(') return ParseItems(node);
      return in_.TakeIf(']') ? OkStatus() : ParseBracketedProperties(node);
    }
    if (first == '"' || first == '\'') return ParseQuotedLiteral();
    if (first <= '9') {
      if (const ScannedNumber number = ScanNumber(in_.rest()); number.size > 0) {
        return TakeBareLiteral(number.size, number.datatype);
      }
    } else if (first == 't' || first == 'f') {
      if (const std::string_view word = Word(); word == "true" || word == "false") {
        return TakeBareLiteral(word.size(), xsd::kBoolean);
      }
    }
    HG_ASSIGN_OR_RETURN(const Term node, ParseNode("an object"));
    Add(node);
    return OkStatus();
  }

  Status TakeBareLiteral(size_t size, std::string_view datatype) {
    Add(MakeLiteral(in_.rest().substr(0, size), datatype, out_.arena()));
    in_.Skip(size);
    return OkStatus();
  }

  Status ParseQuotedLiteral() {
    HG_RETURN_IF_ERROR(in_.TakeString(string_));
    if (in_.Peek() == '@') {
      const Scanned tag = ScanLanguageTag(in_.rest());
      HG_RETURN_IF_ERROR(in_.Take(tag));
      Add(out_.arena().Make(Kind::kLangString, string_, tag.value));
      return OkStatus();
    }
    iri_ = {};
    if (in_.rest().starts_with("^^")) {
      in_.Skip(2);
      HG_RETURN_IF_ERROR(ParseIri("a datatype"));
    }
    Add(MakeLiteral(string_, iri_, out_.arena()));
    return OkStatus();
  }

  Status ParseBracketedProperties(Term subject) {
    HG_RETURN_IF_ERROR(PushFrame(subject));
    HG_RETURN_IF_ERROR(ParseProperties());
    frames_.pop_back();
    return Expect(']', "']', ';' or ','");
  }

  // The node for the rest of a collection: rdf:nil if it closes here.
  Term NextListNode() { return in_.Peek() == ')' ? out_.RecurringName(rdf::kNil) : NewBlank(); }

  Status ParseItems(Term head) {
    HG_RETURN_IF_ERROR(PushFrame(head));
    while (!in_.TakeIf(')')) {
      frame().predicate = out_.RecurringName(rdf::kFirst);
      HG_RETURN_IF_ERROR(ParseObject());
      frame().predicate = out_.RecurringName(rdf::kRest);
      const Term next = NextListNode();
      Add(next);
      frame().subject = next;
    }
    frames_.pop_back();
    return OkStatus();
  }

  // An IRI or a labelled blank node.
  StatusOr<Term> ParseNode(std::string_view what) {
    if (in_.Peek() == '_') {
      const Scanned label = ScanBlankLabel(in_.rest());
      HG_RETURN_IF_ERROR(in_.Take(label));
      return out_.Blank(label.value);
    }
    HG_RETURN_IF_ERROR(ParseIri(what));
    return out_.Name(iri_);
  }

  // Sets iri_.
  Status ParseIri(std::string_view what) {
    if (in_.Peek() == '<') return ParseIriRef();
    const std::string_view rest = in_.rest();
    const std::string_view prefix = rest.substr(0, PrefixSize(rest));
    if (!rest.substr(prefix.size()).starts_with(':')) return in_.Expected(what);
    const auto entry = prefixes_.find(prefix);
    if (entry == prefixes_.end()) {
      return in_.Error(fmt::format("the prefix '{}:' is not declared", prefix));
    }
    in_.Skip(prefix.size() + 1);
    const Scanned local = ScanLocalName(in_.rest(), scratch_);
    HG_RETURN_IF_ERROR(in_.Take(local));
    expanded_.clear();
    iri_ = expanded_.append(entry->second).append(local.value);
    return OkStatus();
  }

  // Sets iri_.
  Status ParseIriRef() {
    if (in_.Peek() != '<') return in_.Expected("an IRI in angle brackets");
    const Scanned reference = ScanIriRef(in_.rest(), scratch_);
    iri_ = reference.value;
    if (reference.problem == nullptr && !IsAbsoluteIri(iri_)) {
      StatusOr<std::string> resolved = ResolveIri(base_, iri_);
      if (!resolved.ok()) return in_.Error(Message(resolved.status()));
      iri_ = expanded_ = *std::move(resolved);
    }
    return in_.Take(reference);
  }

  // The keyword that starts here; empty for a prefixed name.
  std::string_view Word() const {
    const std::string_view rest = in_.rest();
    const size_t size = PrefixSize(rest);
    if (rest.substr(size).starts_with(':')) return {};
    const std::string_view word = rest.substr(0, size);
    return word.substr(0, word.find('.'));
  }

  bool TakeKeyword(std::string_view word, const char* keyword) {
    if (!EqualsIgnoringCase(word, keyword)) return false;
    in_.Skip(word.size());
    return true;
  }

  Status Expect(char mark, std::string_view what) {
    return in_.TakeIf(mark) ? OkStatus() : in_.Expected(what);
  }

  Status PushFrame(Term subject) {
    if (frames_.size() > kMaxNesting) return in_.Error(Message(NestingTooDeep()));
    frames_.push_back({subject, {}});
    return OkStatus();
  }

  Status EmitIfFull() {
    if (!out_.full()) [[likely]]
      return OkStatus();
    Quads batch = out_.Take();
    graph_ = out_.CarryOver(graph_);
    for (Frame& frame : frames_)
      frame = {out_.CarryOver(frame.subject), out_.CarryOver(frame.predicate)};
    return emitter_.Emit(std::move(batch));
  }

  Frame& frame() { return frames_.back(); }
  Term NewBlank() { return out_.NumberedBlank(blank_count_++); }
  void Add(Term object) { out_.Add(frame().subject, frame().predicate, object, graph_); }

  const bool allow_graphs_;
  TurtleCursor in_;
  QuadBuilder out_;
  QuadEmitter emitter_;

  std::string base_;
  std::deque<std::string> prefix_names_;  // Owns the keys of prefixes_.
  absl::flat_hash_map<std::string_view, std::string> prefixes_;
  Term graph_;
  std::vector<Frame> frames_;
  uint64_t blank_count_ = 0;

  std::string_view iri_;  // The IRI last parsed, until the cursor next peeks.
  std::string expanded_;
  std::string scratch_;
  std::string string_;
};

}  // namespace

Status ReadTurtle(ByteSource& source, const ReadOptions& options, const EmitQuads& emit) {
  return TurtleParser(source, options, emit).Run();
}

}  // namespace hopgraph
