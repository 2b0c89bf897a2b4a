// The functions that test, take apart and make terms.
#include <absl/container/flat_hash_map.h>
#include <openssl/rand.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "expr/function.h"
#include "formats/lexical.h"
#include "term/iri.h"
#include "term/literal.h"
#include "term/vocabulary.h"

namespace hopgraph::expr {
namespace {

bool IsIriName(Term term) { return term.kind == Kind::kName && !term.is_blank_name(); }

Term IfBound(Term term, bool answer) { return term.bound() ? Term::Boolean(answer) : Term{}; }

Term Bound(Term term) { return Term::Boolean(term.bound()); }
Term IsIri(Term term) { return IfBound(term, IsIriName(term)); }
Term IsBlank(Term term) { return IfBound(term, term.is_blank_name()); }
Term IsLiteral(Term term) { return IfBound(term, term.is_literal()); }
Term IsNumeric(Term term) { return IfBound(term, Value(term).number() != nullptr); }
Term SameTerm(Term a, Term b) { return b.bound() ? IfBound(a, a == b) : Term{}; }

StatusOr<Operand> StrKernel(const Call& call) {
  if (call.arguments[0].kind() == Kind::kString) return call.arguments[0];
  return MapRows(call, [](Row row, Workspace& work) { return Str(row[0], work.arena); });
}

// Gives the names that have ids their ids.
StatusOr<Column> ToIds(const Call& call, const Column& names) {
  if ((names.kinds() & KindBit(Kind::kName)) == 0) return names;
  const EvaluationContext& context = call.rows.evaluation.context;
  return context.names.ToIds(context.request, names, context.id_limit);
}

StatusOr<Operand> DatatypeKernel(const Call& call) {
  const Operand& terms = call.arguments[0];
  const bool one_datatype = terms.kind() != Kind::kUnbound && terms.kind() != Kind::kTyped;
  Column distinct;
  absl::flat_hash_map<std::string_view, uint32_t> places;
  Selection rows(one_datatype ? 1 : call.size);
  for (size_t row = 0; row < rows.size(); ++row) {
    const std::string_view datatype = Datatype(terms[row]);
    const auto [place, added] = places.try_emplace(datatype, distinct.size());
    if (added) {
      distinct.Append(datatype.empty() ? Term{} : distinct.arena().Make(Kind::kName, datatype));
    }
    rows[row] = place->second;
  }
  HG_ASSIGN_OR_RETURN(Column ids, ToIds(call, distinct));
  return ids.size() == 1 ? Operand::Constant(std::move(ids)) : Operand(ids.Gather(rows));
}

Term StrDt(Row row, Workspace& work) {
  if (row[0].kind != Kind::kString || !IsIriName(row[1])) return {};
  const std::string_view datatype = row[1].text().value();
  if (datatype == rdf::kLangString) return {};
  return MakeLiteral(row[0].text().value(), datatype, work.arena);
}

Term StrLang(Row row, Workspace& work) {
  if (row[0].kind != Kind::kString || row[1].kind != Kind::kString) return {};
  const std::string_view tag = row[1].text().value();
  if (!IsLanguageTag(tag)) return {};
  return work.arena.Make(Kind::kLangString, row[0].text().value(), tag);
}

// A label is made of what identifies the row and, if there is one, the string.
StatusOr<Operand> BlankNodeKernel(const Call& call) {
  Evaluation& evaluation = call.rows.evaluation;
  if (evaluation.blank_prefix.empty()) evaluation.blank_prefix = FreshBlankPrefix();
  return MapRows(call, [&](Row row, Workspace& work) -> Term {
    const auto out = std::back_inserter(work.scratch);
    if (row.size() == 0) {
      fmt::format_to(out, "{}n{}", evaluation.blank_prefix, evaluation.blank_nodes++);
      return work.arena.Make(Kind::kName, work.scratch);
    }
    if (row[0].kind != Kind::kString) return {};
    if (row.size() == 2 && row[1].is_blank_name()) {
      fmt::format_to(out, "{}x", row[1].text().value());
    } else {
      fmt::format_to(out, "{}r{}x", evaluation.blank_prefix, call.rows.InBatch(row.index));
    }
    work.AppendHex(row[0].text().value());
    return work.arena.Make(Kind::kName, work.scratch);
  });
}

// A random UUID, of version 4. As an IRI it is new, so it has no id.
template <Kind kKind>
Term Uuid(Row /*row*/, Workspace& work) {
  std::array<unsigned char, 16> bytes;
  if (RAND_bytes(bytes.data(), bytes.size()) != 1) {
    work.failure = Internal("OpenSSL has no random bytes for a UUID");
    return {};
  }
  bytes[6] = (bytes[6] & 0x0f) | 0x40;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  work.AppendHex({reinterpret_cast<const char*>(bytes.data()), bytes.size()});
  for (const size_t dash : {8, 13, 18, 23}) work.scratch.insert(dash, 1, '-');
  if (kKind == Kind::kName) work.scratch.insert(0, "urn:uuid:");
  return work.arena.Make(kKind, work.scratch);
}

}  // namespace

Term Str(Term term, TextArena& arena) {
  // These have no annotation, so their text serves as it is.
  if (term.kind == Kind::kString || IsIriName(term)) return {Kind::kString, term.payload};
  LexicalBuffer buffer;
  return term.is_literal() ? arena.Make(Kind::kString, Lexical(term, buffer)) : Term{};
}

Kernel TermKernel(Op op) {
  switch (op) {
    case Op::kBound:
      return Inlined<Bound>;
    case Op::kSameTerm:
      return Inlined<SameTerm>;
    case Op::kIsIri:
      return Inlined<IsIri>;
    case Op::kIsBlank:
      return Inlined<IsBlank>;
    case Op::kIsLiteral:
      return Inlined<IsLiteral>;
    case Op::kIsNumeric:
      return Inlined<IsNumeric>;
    case Op::kStr:
      return StrKernel;
    case Op::kDatatype:
      return DatatypeKernel;
    case Op::kBlankNode:
      return BlankNodeKernel;
    case Op::kStrDt:
      return PerRow<StrDt>;
    case Op::kStrLang:
      return PerRow<StrLang>;
    case Op::kUuid:
      return PerRow<Uuid<Kind::kName>>;
    case Op::kStrUuid:
      return PerRow<Uuid<Kind::kString>>;
    default:
      return {};
  }
}

Kernel IriKernel(std::string base) {
  return [base = std::move(base)](const Call& call) -> StatusOr<Operand> {
    const auto resolve = [&](Row row, Workspace& work) -> Term {
      if (row[0].kind != Kind::kString) return IsIriName(row[0]) ? row[0] : Term{};
      const std::string_view text = row[0].text().value();
      if (IsAbsoluteIri(text)) {
        return CheckIri(text).ok() ? Term{Kind::kName, row[0].payload} : Term{};
      }
      const StatusOr<std::string> iri = ResolveIri(base, text);
      return iri.ok() && CheckIri(*iri).ok() ? work.arena.Make(Kind::kName, *iri) : Term{};
    };
    HG_ASSIGN_OR_RETURN(const Operand names, MapRows(call, resolve, Repeats::kReuse));
    HG_ASSIGN_OR_RETURN(Column ids, ToIds(call, names.column()));
    return Operand(std::move(ids));
  };
}

Kernel NamesKernel() {
  return [](const Call& call) -> StatusOr<Operand> {
    const Operand& terms = call.arguments[0];
    if ((terms.column().kinds() & KindBit(Kind::kNode)) == 0) return terms;
    const EvaluationContext& context = call.rows.evaluation.context;
    HG_ASSIGN_OR_RETURN(Column names, context.names.ToNames(context.request, terms.column()));
    return terms.With(std::move(names));
  };
}

}  // namespace hopgraph::expr
