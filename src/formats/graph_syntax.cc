// The five formats of statements. Neighbours that share a graph, subject or predicate are grouped.
#include "formats/output_syntax.h"
#include "formats/rdf_xml_names.h"
#include "term/vocabulary.h"

namespace hopgraph {
namespace {

bool Continues(const Column& column, size_t row, const OutputText& out) {
  return row < column.size() && out.size() < kPieceBytes && column[row] == column[row - 1];
}

size_t PutNQuads(const Quads& quads, size_t row, OutputText& out) {
  for (; row < quads.size() && out.size() < kPieceBytes; ++row) {
    for (const Column* column : ColumnsOf(quads)) {
      const Term term = (*column)[row];
      if (!term.bound()) break;
      out.PutNTriplesTerm(term);
      out.Put(' ');
    }
    out.Put(".\n");
  }
  return row;
}

// Writes the statements of one subject in one graph.
size_t PutTurtleSubject(const Quads& quads, size_t row, OutputText& out) {
  out.PutNTriplesTerm(quads.subjects[row]);
  const size_t first = row;
  do {
    const Term predicate = quads.predicates[row];
    if (row > first && predicate == quads.predicates[row - 1]) {
      out.Put(" , ");
    } else {
      out.Put(row > first ? " ;\n    " : " ");
      predicate.text().value() == rdf::kType ? out.Put('a') : out.PutNTriplesTerm(predicate);
      out.Put(' ');
    }
    out.PutTurtleTerm(quads.objects[row++]);
  } while (Continues(quads.subjects, row, out) && Continues(quads.graphs, row, out));
  out.Put(" .\n");
  return row;
}

size_t PutTriG(const Quads& quads, size_t row, OutputText& out) {
  while (row < quads.size() && out.size() < kPieceBytes) {
    const Term graph = quads.graphs[row];
    if (graph.bound()) {
      out.PutNTriplesTerm(graph);
      out.Put(" {\n");
    }
    do {
      row = PutTurtleSubject(quads, row, out);
    } while (Continues(quads.graphs, row, out));
    if (graph.bound()) out.Put("}\n");
  }
  return row;
}

void PutXmlNode(Term node, std::string_view iri_attribute, OutputText& out) {
  if (node.is_blank_name()) {
    out.Put(" rdf:nodeID=\"_");  // A label may start with a digit, but an XML name may not.
    out.PutXmlText(BlankLabel(node));
  } else {
    out.Put(iri_attribute);
    out.PutXmlText(node.text().value());
  }
  out.Put('"');
}

void PutXmlProperty(std::string_view predicate, Term object, OutputText& out) {
  const std::string_view name = PortableXmlName(predicate);
  const std::string_view space = predicate.substr(0, predicate.size() - name.size());
  const std::string_view rdf_name = RdfName(predicate);
  if (name.empty() || IsSyntaxName(rdf_name) || rdf_name == "li" || rdf_name == "Description" ||
      space == "http://www.w3.org/2000/xmlns/") {
    out.Fail(InvalidArgument("RDF/XML cannot hold the predicate <{}>; ask for another format",
                             predicate));
  }
  out.Put("  <");
  out.Put(name);
  out.Put(" xmlns=\"");
  out.PutXmlText(space);
  out.Put('"');
  if (object.is_literal()) {
    out.PutXmlLiteral(object, "rdf:datatype");
    out.Put("</");
    out.Put(name);
    out.Put(">\n");
  } else {
    PutXmlNode(object, " rdf:resource=\"", out);
    out.Put("/>\n");
  }
}

size_t PutRdfXml(const Quads& quads, size_t row, OutputText& out) {
  while (row < quads.size() && out.size() < kPieceBytes) {
    out.Put("<rdf:Description");
    PutXmlNode(quads.subjects[row], " rdf:about=\"", out);
    out.Put(">\n");
    do {
      PutXmlProperty(quads.predicates[row].text().value(), quads.objects[row], out);
    } while (Continues(quads.subjects, ++row, out));
    out.Put("</rdf:Description>\n");
  }
  return row;
}

}  // namespace

GraphSyntax GraphSyntaxOf(Format format) {
  switch (format) {
    case Format::kNTriples:
    case Format::kNQuads:
      return {{}, format == Format::kNQuads, PutNQuads};
    case Format::kTurtle:
    case Format::kTriG:
      return {{}, format == Format::kTriG, PutTriG};
    case Format::kRdfXml: {
      const std::string head = fmt::format(
          "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<rdf:RDF xmlns:rdf=\"{}\">\n", rdf::kPrefix);
      return {{head, "", "</rdf:RDF>\n"}, false, PutRdfXml};
    }
    default:
      return {};
  }
}

}  // namespace hopgraph
