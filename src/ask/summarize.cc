#include "ask/summarize.h"

#include <absl/strings/ascii.h>

#include <array>
#include <cmath>
#include <numeric>

#include "ask/labels.h"
#include "catalog/schema.h"
#include "index/words.h"
#include "term/literal.h"
#include "term/uid.h"
#include "term/vocabulary.h"

namespace hopgraph::ask {
namespace {

constexpr size_t kMostProperties = 2000;
constexpr size_t kMostClasses = 10'000;
constexpr size_t kMostShapes = 20'000;  // Past this, nodes with several types go by fewer of them.
constexpr size_t kLongestSchemaName = 5;
constexpr uint64_t kProseBytes = 40;  // For the average text.
constexpr size_t kLexiconsInBudget = 8;

// The shape of each node, or kLiteralShape if it has none yet. Neighbouring ids share a page.
class NodeShapes {
 public:
  ShapeId& operator[](NodeId node) { return pages_[node / kPage][node % kPage]; }
  size_t bytes() const { return 2 * pages_.capacity() * (sizeof(NodeId) + sizeof(Page)); }

 private:
  static constexpr size_t kPage = 16;
  using Page = std::array<ShapeId, kPage>;

  absl::flat_hash_map<NodeId, Page> pages_;
};

// What the objects of one property are like.
struct ValueCensus {
  void Add(Term value) {
    if (IsText(value)) return AddText(value.text().value());
    if (value.kind == Kind::kNode) {
      ++nodes;
    } else if (value.kind == Kind::kTyped) {
      AddTyped(value.text().annotation());
    } else if (value.kind == Kind::kDate || value.kind == Kind::kDateTime) {
      ++dates;
    } else if (value.kind != Kind::kBoolean) {
      ++numbers;
    }
  }
  void AddText(std::string_view text) {
    ++texts;
    text_bytes += text.size();
    const auto first = static_cast<unsigned char>(text.empty() ? '0' : text[0]);
    if (absl::ascii_isdigit(first) || text.substr(0, kProseBytes).find_first_of("@/_") != text.npos)
      return;
    readable += absl::ascii_islower(first) ? 1 : 2;
  }
  // Such as "1.50" and "2001-01-01T00:00:00", which are not in the form of any kind.
  void AddTyped(std::string_view datatype) {
    if (datatype == xsd::kDate || datatype == xsd::kDateTime) {
      ++dates;
    } else if (datatype.starts_with(xsd::kPrefix)) {
      datatype.remove_prefix(xsd::kPrefix.size());
      for (const char* part : {"decimal", "double", "float", "nteger", "short", "gYear"}) {
        if (datatype.ends_with(part)) ++numbers;
      }
    }
  }

  uint64_t nodes = 0;
  uint64_t numbers = 0;
  uint64_t dates = 0;
  uint64_t texts = 0;
  uint64_t text_bytes = 0;
  uint64_t readable =
      0;  // A text that is no code or address counts once, and with a capital twice.
};

class Summarizer {
 public:
  Summarizer(GraphReader& graph, Summary& summary)
      : graph_(graph), summary_(summary), memory_(graph.context().budget()) {}

  // Nodes without a type take the shape of the first property that has them, so the largest of
  // those between nodes come first.
  Status Run() {
    HG_RETURN_IF_ERROR(ListProperties());
    std::vector<PropertyId> ids(summary_.properties.size());
    std::iota(ids.begin(), ids.end(), 0);
    for (const PropertyId id : ids) {
      if (summary_.properties[id].is_type) HG_RETURN_IF_ERROR(ReadTypes(id));
    }
    std::vector<std::pair<uint64_t, PropertyId>> of_literals;
    for (const PropertyId id : ids) {
      const Property& property = summary_.properties[id];
      if (property.is_type) continue;
      HG_ASSIGN_OR_RETURN(const ValueCensus census, Survey(id));
      if (census.nodes > 0) {
        HG_RETURN_IF_ERROR(Link(id));
      } else {
        of_literals.emplace_back(property.objects, id);
      }
    }
    std::ranges::sort(of_literals);  // If not all fit in the lexicon, most do.
    for (const auto& [objects, id] : of_literals) HG_RETURN_IF_ERROR(Link(id));
    LinkTypes();
    for (Shape& shape : summary_.shapes) std::ranges::sort(shape.links, {}, &Shape::Link::hop);
    if (!languages_.empty()) {
      const auto count = [](const auto& entry) { return entry.second; };
      summary_.language = std::ranges::max_element(languages_, {}, count)->first;
    }
    summary_.lexicon.Seal(summary_.language);
    return NameSchema();
  }

 private:
  using Columns = GraphReader::Columns;

  static std::string StatementsOf(const Property& property) {
    return fmt::format("?s <{}> ?o", property.iri);
  }

  template <class Visit>
  Status Scan(const Property& property, Visit visit) {
    const std::string select = fmt::format("SELECT ?s ?o {{ {} }}", StatementsOf(property));
    return graph_.Stream(select, {}, [&](Columns columns, size_t rows) {
      for (size_t row = 0; row < rows; ++row) visit((*columns[0])[row].payload, (*columns[1])[row]);
      return memory_.Resize(shape_of_.bytes() + summary_.lexicon.bytes() + link_bytes_);
    });
  }

  Status ListProperties() {
    HG_ASSIGN_OR_RETURN(
        const auto table,
        graph_.Table(fmt::format("SELECT ?p (COUNT(*) AS ?n) {{ ?s ?p ?o }} GROUP BY ?p "
                                 "ORDER BY DESC(?n) ?p LIMIT {}",
                                 kMostProperties)));
    HG_ASSIGN_OR_RETURN(const Column names, graph_.Named(table[0]));
    for (size_t row = 0; row < names.size(); ++row) {
      const std::string iri(names[row].text().value());
      summary_.properties.push_back(
          {.node = table[0][row].payload,
           .iri = iri,
           .statements = CountIn(table[1][row]),
           .is_type = iri == rdf::kType || iri == IriOfPredicate(kTypePredicate)});
    }
    return OkStatus();
  }

  Status ReadTypes(PropertyId id) {
    Property& property = summary_.properties[id];
    HG_ASSIGN_OR_RETURN(const auto table,
                        graph_.Table(fmt::format("SELECT ?o {{ {} }} GROUP BY ?o "
                                                 "ORDER BY DESC(COUNT(*)) ?o LIMIT {}",
                                                 StatementsOf(property), kMostClasses)));
    HG_ASSIGN_OR_RETURN(const Column names, graph_.Named(table[0]));
    property.objects = names.size();
    absl::flat_hash_map<Term, uint32_t, TermHash> numbers;
    for (size_t row = 0; row < names.size(); ++row) {
      if (names[row].is_blank_name()) continue;
      numbers[table[0][row]] = static_cast<uint32_t>(summary_.classes.size());
      summary_.classes.push_back({.property = id, .term = OwnedTerm(names[row])});
      class_terms_.AppendCopy(table[0][row]);
    }
    return Scan(property, [&](NodeId subject, Term type) {
      const auto number = numbers.find(type);
      if (number == numbers.end()) return;
      ShapeId& shape = shape_of_[subject];
      if (shape != kLiteralShape) --summary_.shapes[shape].nodes;
      shape = WithClass(shape, number->second);
      ++summary_.shapes[shape].nodes;
    });
  }

  ShapeId WithClass(ShapeId shape, uint32_t added) {
    Shapes classes = classes_of_[shape];
    Include(classes, added);
    if (const auto known = typed_shapes_.find(classes); known != typed_shapes_.end()) {
      return known->second;
    }
    if (shape != kLiteralShape && summary_.shapes.size() >= kMostShapes) return shape;
    classes_of_.push_back(classes);
    return typed_shapes_[classes] = NewShape();
  }

  ShapeId NewShape() {
    summary_.shapes.emplace_back();
    return static_cast<ShapeId>(summary_.shapes.size() - 1);
  }

  // Gives a node that has no shape the one in `fallback`, which is made on first use.
  ShapeId ShapeOf(NodeId node, ShapeId& fallback) {
    ShapeId& shape = shape_of_[node];
    if (shape != kLiteralShape) return shape;
    if (fallback == kLiteralShape) fallback = NewShape();
    ++summary_.shapes[fallback].nodes;
    return shape = fallback;
  }

  StatusOr<ValueCensus> Survey(PropertyId id) {
    Property& property = summary_.properties[id];
    ValueCensus census;
    ShapeId untyped = kLiteralShape;
    HG_RETURN_IF_ERROR(Scan(property, [&](NodeId subject, Term object) {
      census.Add(object);
      if (object.kind == Kind::kNode) ShapeOf(subject, untyped);
      if (object.kind == Kind::kLangString) ++languages_[std::string(object.text().annotation())];
    }));
    property.has_text = census.texts > 0;
    property.is_prose = census.text_bytes > kProseBytes * census.texts;
    property.is_ordered = 2 * (census.numbers + census.dates) > property.statements;
    property.has_dates = census.dates > 0;
    property.objects = property.statements;
    if (!property.is_prose) {
      HG_ASSIGN_OR_RETURN(property.objects, graph_.CountDistinct("?o", StatementsOf(property)));
    }
    if (property.has_text) {
      const auto texts = static_cast<double>(census.texts);
      property.label_quality = (0.1 + static_cast<double>(census.readable) / texts) *
                               std::pow(property.variety(), 0.3) * std::pow(texts, 0.05) *
                               (property.is_prose ? 0.1 : 1);
    }
    return census;
  }

  Status Link(PropertyId id) {
    const Property& property = summary_.properties[id];
    const size_t with_it =
        summary_.lexicon.bytes() + property.objects * (Lexicon::kEntryBytes + kProseBytes);
    const bool listed =
        !property.is_prose && with_it <= graph_.context().budget().limit() / kLexiconsInBudget;
    absl::flat_hash_map<std::pair<ShapeId, ShapeId>, uint64_t> links;
    ShapeId untyped_subject = kLiteralShape;
    ShapeId untyped_object = kLiteralShape;
    HG_RETURN_IF_ERROR(Scan(property, [&](NodeId subject, Term object) {
      const ShapeId from = ShapeOf(subject, untyped_subject);
      const ShapeId to =
          object.kind == Kind::kNode ? ShapeOf(object.payload, untyped_object) : kLiteralShape;
      if (links[{from, to}]++ == 0) link_bytes_ += 4 * sizeof(Shape::Link);
      if (listed && IsText(object)) summary_.lexicon.Add(id, object, from);
    }));
    for (const auto& [ends, statements] : links) AddLink(ends.first, id, ends.second, statements);
    return OkStatus();
  }

  void AddLink(ShapeId from, PropertyId id, ShapeId to, uint64_t statements) {
    Include(summary_.properties[id].subject_shapes, from);
    Include(summary_.properties[id].object_shapes, to);
    summary_.shapes[from].links.push_back({{id, true}, to, statements});
    if (to != kLiteralShape) summary_.shapes[to].links.push_back({{id, false}, from, statements});
  }

  // A class counts as a literal, so that no path leads through one.
  void LinkTypes() {
    for (ShapeId shape = 1; shape < classes_of_.size(); ++shape) {
      const uint64_t nodes = summary_.shapes[shape].nodes;
      if (nodes == 0) continue;
      for (const uint32_t number : classes_of_[shape]) {
        summary_.classes[number].shapes.push_back(shape);
        AddLink(shape, summary_.classes[number].property, kLiteralShape, nodes);
      }
    }
  }

  // A class or a property goes by the end of its IRI, and by each short text that the graph has
  // on it.
  Status NameSchema() {
    Column nodes;
    for (const Property& property : summary_.properties) nodes.Append(Term::Node(property.node));
    nodes.AppendCopies(class_terms_);
    HG_ASSIGN_OR_RETURN(NodeTexts texts, TextsOf(graph_, summary_, nodes));
    const auto name = [&](bool of_class, uint32_t target, Term node, const std::string& local) {
      std::string label = SpacedName(local);
      AddName(of_class, target, label);
      if (local.find_first_of("_.-") == std::string::npos) AddName(of_class, target, local);
      if (node.kind != Kind::kNode) return label;
      std::vector<std::string> stored;
      for (const NodeText& each : texts[node.payload]) {
        std::string text = LocalText(each.text.get());
        if (AddName(of_class, target, text)) stored.push_back(std::move(text));
      }
      return stored.empty() || std::ranges::count(stored, label) > 0 ? label : stored[0];
    };
    for (PropertyId id = 0; id < summary_.properties.size(); ++id) {
      Property& property = summary_.properties[id];
      const std::string local = LocalText(OwnedTerm::Name(property.iri).get());
      SetLabel(property, property.is_type ? "type" : name(false, id, nodes[id], local));
    }
    for (uint32_t number = 0; number < summary_.classes.size(); ++number) {
      NodeClass& each = summary_.classes[number];
      each.label = name(true, number, class_terms_[number], LocalText(each.term.get()));
    }
    return OkStatus();
  }

  bool AddName(bool of_class, uint32_t target, std::string_view text) {
    std::vector<Word> words = SplitWords(text, summary_.language);
    std::erase_if(words, std::mem_fn(&Word::is_stop));
    if (words.empty() || words.size() > kLongestSchemaName) return false;
    for (Word& word : words) word.typed = {};
    summary_.names.push_back({of_class, target, std::move(words)});
    return true;
  }

  // "has member" is shown as "member".
  void SetLabel(Property& property, const std::string& label) const {
    const std::vector<Word> words = SplitWords(label, summary_.language);
    const auto first = std::ranges::find_if_not(words, &Word::is_stop);
    property.label = first == words.end() ? label : std::string(first->typed.data());
    if (first != words.end() && words.back().is_stop()) property.preposition = words.back().text;
  }

  GraphReader& graph_;
  Summary& summary_;
  Reservation memory_;
  NodeShapes shape_of_;
  size_t link_bytes_ = 0;
  Column class_terms_;                 // Of each class, with nodes as ids.
  std::vector<Shapes> classes_of_{1};  // For each shape of typed nodes, which come first.
  absl::flat_hash_map<Shapes, ShapeId> typed_shapes_;
  std::map<std::string, uint64_t> languages_;
};

}  // namespace

Status Summarize(GraphReader& graph, Summary& summary) { return Summarizer(graph, summary).Run(); }

}  // namespace hopgraph::ask
