#include "formats/output_text.h"

#include "base/byte_scan.h"
#include "formats/lexical.h"
#include "term/iri.h"
#include "term/literal.h"
#include "term/quoting.h"

namespace hopgraph {

template <class Matches, class Escape>
void OutputText::PutEscaped(std::string_view text, Matches is_special, Escape escape) {
  for (size_t copied = 0;;) {
    const size_t at = FindByte(text, copied, is_special);
    Put({text.data() + copied, at - copied});
    if (at == text.size()) return;
    escape(at);
    copied = at + 1;
  }
}

void OutputText::PutJsonText(std::string_view text) {
  EscapeText(text, [this](std::string_view piece) { Put(piece); });
}

void OutputText::PutXmlText(std::string_view text) {
  // 0xef starts U+FFFE and U+FFFF, among others.
  const auto is_special = [](auto c) {
    return (c < ' ') | (c == '"') | (c == '&') | (c == '<') | (c == '>') | (c == 0xef);
  };
  PutEscaped(text, is_special, [&](size_t at) {
    const char32_t c = DecodeUtf8(text.substr(at)).value;
    switch (c) {
      case '"':
        return Put("&quot;");
      case '&':
        return Put("&amp;");
      case '<':
        return Put("&lt;");
      case '>':
        return Put("&gt;");
      case '\r':
        return Put("&#13;");
      case '\n':
      case '\t':
        return Put(text[at]);
      default:
        if (c >= ' ' && c < 0xfffe) return Put(text[at]);
        Fail(InvalidArgument("XML cannot hold the character U+{:04X}; ask for another format",
                             static_cast<uint32_t>(c)));
    }
  });
}

void OutputText::PutCsvField(std::string_view text) {
  const auto needs_quotes = [](auto c) { return (c == '"') | (c == ',') | kIsLineBreak(c); };
  if (FindByte(text, 0, needs_quotes) == text.size()) return Put(text);
  Put('"');
  PutDoublingQuotes(text);
  Put('"');
}

void OutputText::PutDoublingQuotes(std::string_view text) {
  PutEscaped(
      text, [](auto c) { return c == '"'; }, [this](size_t /*at*/) { Put("\"\""); });
}

void OutputText::PutIri(std::string_view iri) {
  Put('<');
  PutEscaped(iri, kIsForbiddenInIri, [&](size_t /*at*/) { Fail(CheckIri(iri)); });
  Put('>');
}

void OutputText::PutNTriplesTerm(Term term) {
  if (term.kind == Kind::kName) {
    return term.is_blank_name() ? Put(term.text().value()) : PutIri(term.text().value());
  }
  LexicalBuffer buffer;
  Put('"');
  PutJsonText(Lexical(term, buffer));
  Put('"');
  if (term.kind == Kind::kLangString) {
    Put('@');
    Put(term.text().annotation());
  } else if (term.kind != Kind::kString) {
    Put("^^");
    PutIri(Datatype(term));
  }
}

void OutputText::PutTurtleTerm(Term term) {
  constexpr KindSet kAlwaysBare = KindBit(Kind::kBoolean) | KindBit(Kind::kInteger);
  constexpr KindSet kMaybeBare =
      KindBit(Kind::kDecimal) | KindBit(Kind::kDouble) | KindBit(Kind::kTyped);
  if ((KindBit(term.kind) & (kAlwaysBare | kMaybeBare)) != 0) {
    LexicalBuffer buffer;
    const std::string_view lexical = Lexical(term, buffer);
    if ((KindBit(term.kind) & kAlwaysBare) != 0) return Put(lexical);
    const ScannedNumber number = ScanNumber(lexical);
    if (number.size == lexical.size() && number.datatype == Datatype(term)) return Put(lexical);
  }
  PutNTriplesTerm(term);
}

void OutputText::PutJsonTerm(Term term) {
  if (term.is_blank_name()) {
    Put(R"({"type":"bnode","value":")");
    PutJsonText(BlankLabel(term));
  } else if (term.kind == Kind::kName) {
    Put(R"({"type":"uri","value":")");
    PutJsonText(term.text().value());
  } else {
    Put(R"({"type":"literal","value":")");
    if (HasText(term.kind)) {
      PutJsonText(term.text().value());
      if (term.kind != Kind::kString) {
        term.kind == Kind::kLangString ? Put(R"(","xml:lang":")") : Put(R"(","datatype":")");
        PutJsonText(term.text().annotation());
      }
    } else {
      LexicalBuffer buffer;
      Put(Lexical(term, buffer));
      Put(R"(","datatype":")");
      Put(Datatype(term));
    }
  }
  Put("\"}");
}

void OutputText::PutXmlTerm(Term term) {
  if (term.is_blank_name()) {
    Put("<bnode>");
    PutXmlText(BlankLabel(term));
    Put("</bnode>");
  } else if (term.kind == Kind::kName) {
    Put("<uri>");
    PutXmlText(term.text().value());
    Put("</uri>");
  } else {
    Put("<literal");
    PutXmlLiteral(term, "datatype");
    Put("</literal>");
  }
}

void OutputText::PutXmlLiteral(Term literal, std::string_view datatype_attribute) {
  if (literal.kind != Kind::kString) {
    const bool tagged = literal.kind == Kind::kLangString;
    Put(' ');
    Put(tagged ? "xml:lang" : datatype_attribute);
    Put("=\"");
    PutXmlText(tagged ? literal.text().annotation() : Datatype(literal));
    Put('"');
  }
  Put('>');
  LexicalBuffer buffer;
  PutXmlText(Lexical(literal, buffer));
}

void OutputText::PutCsvTerm(Term term) {
  LexicalBuffer buffer;
  HasText(term.kind) ? PutCsvField(term.text().value()) : Put(Lexical(term, buffer));
}

void OutputText::PutSpreadsheetTerm(Term term) {
  LexicalBuffer buffer;
  const std::string_view text = HasText(term.kind) ? term.text().value() : Lexical(term, buffer);
  const bool is_string = term.kind == Kind::kString || term.kind == Kind::kLangString;
  if (!is_string && ScanNumber(text).size == text.size()) return Put(text);
  const size_t first = text.find_first_not_of(" \t\r\n");
  const bool formula = first != std::string_view::npos &&
                       std::string_view("=+-@").find(text[first]) != std::string_view::npos;
  // Some spreadsheets also start a new cell at a semicolon or a tab.
  const auto splits = [](auto c) { return (c == ';') | (c == '\t'); };
  if (!formula && FindByte(text, 0, splits) == text.size()) return PutCsvField(text);
  formula ? Put("\"'") : Put('"');
  PutDoublingQuotes(text);
  Put('"');
}

}  // namespace hopgraph
