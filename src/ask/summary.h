// What the default graph holds, in outline. It only suggests queries: every result and every count
// comes from running one, so a summary that is out of date can miss a reading but never falsify it.
#pragma once

#include <compare>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ask/lexicon.h"
#include "ask/shapes.h"
#include "base/ids.h"

namespace hopgraph::ask {

using PropertyId = uint32_t;

struct Property {
  // Whether a value picks out few subjects, as a name does and a gender does not.
  bool is_naming() const {
    return has_text && !is_prose && !is_type && (objects > 50 || 2 * objects > statements);
  }
  // Unlike a first name, which many share.
  bool is_full_name() const { return is_naming() && variety() >= 0.8; }
  double variety() const { return static_cast<double>(objects) / static_cast<double>(statements); }

  NodeId node = 0;
  std::string iri;
  std::string label;
  // The stop word that ends its label, as in "part of". Such a label names the subject.
  std::string preposition;
  uint64_t statements = 0;
  uint64_t objects = 0;  // Distinct ones.
  Shapes subject_shapes;
  Shapes object_shapes;
  bool is_type = false;
  bool has_text = false;
  bool is_prose = false;
  bool is_ordered = false;  // Most of its values are numbers or dates.
  bool has_dates = false;
  double label_quality = 0;  // How well its values would do as labels.
};

struct NodeClass {
  PropertyId property = 0;
  OwnedTerm term;  // A kName, or one of DQL's strings.
  std::string label;
  Shapes shapes;
};

// One of the names of a class or a property. Its words have no `typed`.
struct SchemaName {
  bool of_class = false;
  uint32_t target = 0;
  std::vector<Word> words;  // Without stop words.
};

// A property, followed from subject to object or backwards.
struct Hop {
  Hop Reversed() const { return {property, !forward}; }
  friend auto operator<=>(const Hop&, const Hop&) = default;

  PropertyId property = 0;
  bool forward = true;
};

// Where one hop leads.
struct Reach {
  Shapes shapes;
  uint64_t statements = 0;
};

struct Shape {
  struct Link {
    Hop hop;
    ShapeId target = 0;
    uint64_t statements = 0;
  };

  uint64_t nodes = 0;
  std::vector<Link> links;  // None for kLiteralShape.
};

struct Summary {
  // At least 1.
  double NodesOf(const Shapes& among) const;
  std::map<Hop, Reach> HopsFrom(const Shapes& sources) const;
  Reach Follow(const Shapes& sources, Hop hop) const;
  std::optional<PropertyId> FindProperty(std::string_view iri) const;
  size_t bytes() const;

  std::string language;              // The commonest tag of its texts.
  std::vector<Property> properties;  // The largest first.
  std::vector<NodeClass> classes;
  std::vector<SchemaName> names;
  std::vector<Shape> shapes{1};
  Lexicon lexicon;
};

}  // namespace hopgraph::ask
