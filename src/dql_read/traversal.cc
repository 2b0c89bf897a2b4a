#include "dql_read/traversal.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "dql_read/branches.h"
#include "dql_read/expand.h"
#include "dql_read/fetch.h"
#include "dql_read/functions.h"
#include "dql_read/read_ahead.h"
#include "dql_read/variables.h"

namespace hopgraph::dql {
namespace {

// The fields that @cascade requires, where empty means all; null if none is in force.
using Cascade = const std::vector<std::string>*;

Cascade CascadeOf(const Field& field, Cascade inherited) {
  return field.cascade ? &*field.cascade : inherited;
}

bool IsRequired(const Output& output, const std::vector<std::string>& names) {
  const Field::Type type = output.field->type;
  if (type == Field::Type::kUid || IsComputed(*output.field)) return false;
  const std::string name = NameOf({output.attribute.name, output.attribute.reverse});
  return names.empty() || std::ranges::any_of(names, [&](const std::string& required) {
           return required == name || required == "__all__";
         });
}

// Drops the edges to nodes that lack a required field, and only then cuts the lists to their page.
void ApplyCascade(const std::vector<std::string>& names, Output& edges) {
  const Level& child = *edges.child;
  std::vector<bool> complete(child.nodes.size(), true);
  for (const Output& output : child.outputs) {
    if (!IsRequired(output, names)) continue;
    for (size_t row = 0; row < complete.size(); ++row) {
      if (output.lists.length(row) == 0) complete[row] = false;
    }
    for (const uint32_t row : output.without_password) complete[row] = false;
  }
  edges.lists.Keep([&](size_t, uint32_t entry) {
    return edges.rows[entry] == kNoRow || complete[edges.rows[entry]];
  });
  CutToPage(*edges.field, edges.lists);
  const Frontier kept = FrontierOf(edges.lists.values);
  Buffer<uint32_t> places(kept.nodes.size());
  for (uint32_t row = 0, next = 0; next < places.size(); ++row) {
    if (child.nodes[row] == kept.nodes[next]) places[next++] = row;
  }
  edges.rows = kept.rows;
  for (uint32_t& row : edges.rows) row = row == kNoRow ? kNoRow : places[row];
}

class Traversal {
 public:
  Traversal(Session& session, Levels& levels) : session_(session), levels_(levels) {}

  StatusOr<Output> Run(const Field& block) {
    const Cascade cascade = CascadeOf(block, nullptr);
    Output root{.type = Output::Type::kEdges, .field = &block, .key = block.alias, .array = true};
    HG_ASSIGN_OR_RETURN(root.lists, FetchRoot(session_, block, PagingOf(block, cascade)));
    if (block.recurse && !block.group_by) {
      HG_RETURN_IF_ERROR(Recurse(root, cascade));
      return root;
    }
    HG_RETURN_IF_ERROR(Descend(nullptr, root, cascade));
    if (root.child != nullptr) HG_RETURN_IF_ERROR(ComputeFields(session_, *root.child));
    return root;
  }

 private:
  static Paging PagingOf(const Field& field, Cascade cascade) {
    return cascade == nullptr || field.group_by ? Paging::kApply : Paging::kNone;
  }

  Level& AddLevel(const Field& parent, Buffer<NodeId> nodes) {
    Level& level = levels_.emplace_back(Level{levels_.size(), std::move(nodes)});
    level.outputs.reserve(parent.children.size());
    for (const Field& field : parent.children) {
      if (field.type == Field::Type::kCountUid) level.counts.push_back(&field);
    }
    return level;
  }

  Status Define(const Level* level, const Output& output) {
    const LevelOutput only{level, &output};
    return DefineVariables(session_, *output.field, {&only, 1});
  }

  // Reads what lies below `edges`, which are about to become the next output of `parent`.
  Status Descend(const Level* parent, Output& edges, Cascade cascade) {
    const Field& field = *edges.field;
    if (field.group_by) {
      edges.type = Output::Type::kGroups;
      edges.array = true;
      HG_ASSIGN_OR_RETURN(edges.groups, GroupLists(session_, field, edges.lists));
      return Define(parent, edges);
    }
    Frontier frontier = FrontierOf(edges.lists.values);
    Level& level = AddLevel(field, std::move(frontier.nodes));
    level.parent = parent;
    level.via = parent == nullptr ? 0 : parent->outputs.size();
    edges.child = &level;
    edges.rows = std::move(frontier.rows);
    HG_RETURN_IF_ERROR(Define(parent, edges));
    for (const Field& child : field.children) {
      const Cascade below = CascadeOf(child, cascade);
      HG_ASSIGN_OR_RETURN(std::vector<Output> outputs,
                          Read(field, child, level.nodes, level.nodes, PagingOf(child, below)));
      for (Output& output : outputs) {
        HG_RETURN_IF_ERROR(At(child.place, output.type == Output::Type::kEdges
                                               ? Descend(&level, output, below)
                                               : Define(&level, output)));
        level.outputs.push_back(std::move(output));
      }
    }
    if (cascade == nullptr) return OkStatus();
    ApplyCascade(*cascade, edges);
    return Define(parent, edges);
  }

  // What a field gives for `nodes`. Edges are followed only from those among `expanded`.
  StatusOr<std::vector<Output>> Read(const Field& parent, const Field& field,
                                     std::span<const NodeId> nodes,
                                     std::span<const NodeId> expanded, Paging paging) {
    std::vector<Output> outputs;
    Status status;
    if (field.type == Field::Type::kExpand) {
      StatusOr<std::vector<Attribute>> attributes =
          ExpandedAttributes(session_, parent, field, nodes);
      if (!attributes.ok()) return At(field.place, attributes.status());
      for (const Attribute& attribute : *attributes) {
        outputs.push_back({.field = &field, .attribute = attribute, .key = NameOf(attribute)});
        status.Update(ReadAttribute(nodes, expanded, paging, outputs.back()));
      }
    } else if (field.type != Field::Type::kCountUid) {
      outputs.push_back({.field = &field, .attribute = field.attribute, .key = KeyOf(field)});
      status = field.type == Field::Type::kAttribute
                   ? ReadAttribute(nodes, expanded, paging, outputs.back())
                   : ReadOther(nodes, outputs.back());
    }
    HG_RETURN_IF_ERROR(At(field.place, status));
    HG_RETURN_IF_ERROR(
        session_.Charge(outputs.size() * (sizeof(Output) + nodes.size() * sizeof(uint32_t))));
    return outputs;
  }

  Status ReadAttribute(std::span<const NodeId> nodes, std::span<const NodeId> expanded,
                       Paging paging, Output& output) {
    const Field& field = *output.field;
    HG_ASSIGN_OR_RETURN(const Predicate* predicate, session_.FindPredicate(output.attribute.name));
    const bool uids = predicate->Is(ValueType::kUid);
    const bool may_link = uids || predicate->schema == nullptr;
    Lists& lists = output.lists;
    HG_ASSIGN_OR_RETURN(lists,
                        FetchLists(session_, field, output.attribute, uids ? expanded : nodes,
                                   may_link ? paging : Paging::kApply));
    if (expanded.size() < nodes.size() && may_link) DropRepeatedEdges(nodes, expanded, lists);
    output.array =
        predicate->schema == nullptr || predicate->schema->list || output.attribute.reverse;
    // The fields below a value are visited too, for the sake of their variables.
    if (uids || (lists.values.kinds() & KindBit(Kind::kNode)) != 0 || !field.children.empty() ||
        field.group_by) {
      output.type = Output::Type::kEdges;
    }
    return OkStatus();
  }

  // Makes `lists` those of `nodes`, with edges only from the `expanded` ones.
  static void DropRepeatedEdges(std::span<const NodeId> nodes, std::span<const NodeId> expanded,
                                Lists& lists) {
    if (lists.size() == nodes.size()) {
      lists.Keep([&](size_t list, uint32_t entry) {
        return lists.values.kind(entry) != Kind::kNode ||
               std::ranges::binary_search(expanded, nodes[list]);
      });
      return;
    }
    Buffer<uint32_t> offsets(nodes.size() + 1, 0);
    for (size_t row = 0, next = 0; row < nodes.size(); ++row) {
      if (next < expanded.size() && expanded[next] == nodes[row]) ++next;
      offsets[row + 1] = lists.offsets[next];
    }
    lists.offsets = std::move(offsets);
  }

  Status ReadOther(std::span<const NodeId> nodes, Output& output) {
    const Field& field = *output.field;
    output.lists = EmptyLists(nodes.size());
    if (field.type == Field::Type::kUid) output.type = Output::Type::kUid;
    const bool counts = field.type == Field::Type::kCount;
    if (nodes.empty() || (!counts && field.type != Field::Type::kCheckPassword)) return OkStatus();
    HG_ASSIGN_OR_RETURN(const Predicate* predicate, session_.Resolve(field.attribute));
    if (!predicate->exists() || (counts && predicate->Is(ValueType::kPassword))) return OkStatus();
    HG_ASSIGN_OR_RETURN(Column values,
                        counts ? Count(field, nodes) : CheckPasswords(session_, field, nodes));
    if (!counts) {
      Column truths;
      for (uint32_t row = 0; row < values.size(); ++row) {
        if (!values[row].bound()) output.without_password.push_back(row);
        truths.Append(Term::Boolean(values[row] == Term::Boolean(true)));
      }
      values = std::move(truths);
    }
    output.lists = ListPerRow(std::move(values));
    return OkStatus();
  }

  // As in Dgraph, paging limits a count only together with a filter.
  StatusOr<Column> Count(const Field& field, std::span<const NodeId> nodes) {
    if (!IsFiltered(field) && field.attribute.languages.empty()) {
      return CountValues(session_, field.attribute, nodes);
    }
    HG_ASSIGN_OR_RETURN(const Lists lists,
                        FetchLists(session_, field, field.attribute, nodes, Paging::kApply));
    Column counts;
    for (size_t row = 0; row < nodes.size(); ++row) counts.Append(Term::Integer(lists.length(row)));
    return counts;
  }

  // Adds the one level that all edges of `level` lead to, with the `early` nodes too; null if that
  // is empty.
  Level* AddNextLevel(const Field& block, Level& level, const Column& early) {
    Column targets;
    for (const Output& output : level.outputs) {
      if (output.type != Output::Type::kEdges) continue;
      targets.AppendRange(output.lists.values, 0, output.lists.values.size());
    }
    if (!early.empty()) targets.AppendRange(early, 0, early.size());
    Frontier frontier = FrontierOf(targets);
    Level& next = AddLevel(block, std::move(frontier.nodes));
    const uint32_t* rows = frontier.rows.data();
    for (Output& output : level.outputs) {
      if (output.type != Output::Type::kEdges) continue;
      output.child = &next;
      output.rows.append({rows, output.lists.values.size()});
      rows += output.rows.size();
    }
    return next.nodes.empty() ? nullptr : &next;
  }

  // Every level has the block's fields. Without `loop`, a node's edges are followed only at the
  // first level that has it.
  Status Recurse(Output& root, Cascade cascade) {
    const Field& block = *root.field;
    const uint64_t depth = block.recurse->depth.value_or(0);

    if (std::ranges::any_of(block.children, [](const Field& f) { return !f.children.empty(); })) {
      return InvalidArgument("@recurse takes one level of fields");
    }
    Frontier frontier = FrontierOf(root.lists.values);
    root.child = &AddLevel(block, std::move(frontier.nodes));
    root.rows = std::move(frontier.rows);
    HG_RETURN_IF_ERROR(Define(nullptr, root));

    std::vector<Level*> chain;
    absl::flat_hash_set<NodeId> visited;
    bool has_read_ahead = false;  // Another time could cover the same ground.
    for (Level* level = root.child; level != nullptr && (depth == 0 || chain.size() < depth);) {
      chain.push_back(level);
      Buffer<NodeId> expanded;
      for (const NodeId node : level->nodes) {
        if (block.recurse->loop || visited.insert(node).second) expanded.push_back(node);
      }
      for (const Field& field : block.children) {
        // The last level's edges lead to nothing that is shown.
        const bool followed = chain.size() != depth || !field.variable.empty() ||
                              !field.facets.empty() || cascade != nullptr;
        HG_ASSIGN_OR_RETURN(
            std::vector<Output> outputs,
            Read(block, field, level->nodes, followed ? expanded : std::span<const NodeId>(),
                 PagingOf(field, cascade)));
        std::ranges::move(outputs, std::back_inserter(level->outputs));
      }
      Column early;
      if (!has_read_ahead && ShouldReadAhead(session_, block, chain.size(), expanded.size())) {
        has_read_ahead = true;
        HG_ASSIGN_OR_RETURN(early, ReadAhead(session_, block, expanded));
      }
      level = AddNextLevel(block, *level, early);
    }
    if (cascade != nullptr) {
      for (size_t i = chain.size(); i-- > 0;) {
        for (Output& output : chain[i]->outputs) {
          if (output.type == Output::Type::kEdges) ApplyCascade(*cascade, output);
        }
      }
      ApplyCascade(*cascade, root);
      HG_RETURN_IF_ERROR(Define(nullptr, root));
    }
    for (const Field& field : block.children) {
      if (field.type == Field::Type::kCountUid) continue;
      std::vector<LevelOutput> outputs;
      for (const Level* level : chain) {
        for (const Output& output : level->outputs) {
          if (output.field == &field) outputs.push_back({level, &output});
        }
      }
      HG_RETURN_IF_ERROR(DefineVariables(session_, field, outputs));
    }
    HG_RETURN_IF_ERROR(ComputeRecursiveFields(session_, block, chain));
    if (IsShown(block) && !block.recurse->loop) ShowEdgesOnce(chain);
    return OkStatus();
  }

  Session& session_;
  Levels& levels_;
};

}  // namespace

StatusOr<Output> Traverse(Session& session, const Field& block, Levels& levels) {
  return Traversal(session, levels).Run(block);
}

}  // namespace hopgraph::dql
