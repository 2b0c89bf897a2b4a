#include <algorithm>

#include "catalog/conversion.h"
#include "dql_read/encoders.h"

namespace hopgraph::dql {
namespace {

Status CheckFitsRdf(const Field& field) {
  std::string_view unfit;
  if (field.type == Field::Type::kCountUid) unfit = "count(uid)";
  if (field.type == Field::Type::kCheckPassword) unfit = "checkpwd";
  if (field.normalize) unfit = "@normalize";
  if (field.ignore_reflex) unfit = "@ignorereflex";
  if (field.group_by) unfit = "@groupby";
  if (field.all_facets || !field.facets.empty()) unfit = "@facets";
  if (!unfit.empty()) return ErrorAt(field.place, fmt::format("RDF output cannot hold {}", unfit));
  for (const Field& child : field.children) HG_RETURN_IF_ERROR(CheckFitsRdf(child));
  return OkStatus();
}

void PutRdfNode(NodeId node, std::string& text) {
  text += '<';
  AppendUid(node, text);
  text += '>';
}

// An IRI reference holds these characters only as escapes.
std::string RdfPredicate(std::string_view key) {
  std::string text = " <";
  for (const char c : key) {
    if (static_cast<unsigned char>(c) > ' ' &&
        std::string_view(R"(<>"{}|^`\)").find(c) == key.npos) {
      text += c;
    } else {
      text += fmt::format("\\u{:04X}", static_cast<int>(c));
    }
  }
  return text + "> ";
}

// `shown` tells the rows that the reply reaches.
Status PutStatements(const Level& level, const std::vector<bool>& shown, const Output& output,
                     std::vector<bool>& reached, ReplyText& out) {
  const std::string predicate = RdfPredicate(output.key);
  const bool has_targets = output.child != nullptr && !output.child->outputs.empty();
  for (size_t row = 0; row < level.nodes.size(); ++row) {
    if (!shown[row]) continue;
    for (uint32_t entry = output.lists.begin(row); entry < output.lists.end(row); ++entry) {
      const Term value = output.lists.values[entry];
      if (value.kind == Kind::kNode && !has_targets) continue;
      HG_RETURN_IF_ERROR(out.Tick());
      PutRdfNode(level.nodes[row], out.text());
      out.Put(predicate);
      if (value.kind == Kind::kNode) {
        PutRdfNode(value.payload, out.text());
        reached[output.rows[entry]] = true;
      } else {
        AppendDqlRdf(value, out.text());
      }
      out.Put(" .\n");
    }
  }
  return OkStatus();
}

Status PutLevel(const Level& level, const std::vector<bool>& shown, size_t depth, ReplyText& out) {
  if (depth > kMaxReplyDepth) return TooDeep();
  // Under @recurse all edges of a level lead to one child, which follows the last of them.
  std::vector<bool> reached;
  for (auto output = level.outputs.begin(); output != level.outputs.end(); ++output) {
    if (output->child != nullptr) reached.resize(output->child->nodes.size());
    HG_RETURN_IF_ERROR(PutStatements(level, shown, *output, reached, out));
    if (output->child == nullptr ||
        std::ranges::count(output + 1, level.outputs.end(), output->child, &Output::child) > 0) {
      continue;
    }
    HG_RETURN_IF_ERROR(PutLevel(*output->child, std::exchange(reached, {}), depth + 1, out));
  }
  return OkStatus();
}

}  // namespace

Status PutRdfBlock(const Output& root, ReplyText& out) {
  HG_RETURN_IF_ERROR(CheckFitsRdf(*root.field));
  std::vector<bool> shown(root.child->nodes.size());
  for (const uint32_t row : root.rows) shown[row] = true;
  return PutLevel(*root.child, shown, 0, out);
}

}  // namespace hopgraph::dql
