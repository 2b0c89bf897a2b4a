// @normalize works in two steps. The aliased members of each distinct node are encoded once, as a
// part that links to the parts of its children. Then every combination of parts becomes an object.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <ranges>

#include "dql_read/encoders.h"

namespace hopgraph::dql {
namespace {

class PartNormalizer final : public Normalizer {
 public:
  PartNormalizer(Session& session, std::vector<NodeId>* ancestors, ReplyText& out)
      : session_(session), ancestors_(ancestors), out_(out), scratch_(session) {
    scratch_.RecordMembers(&written_);
  }

  Status PutEntry(const Output& edges, uint32_t entry) override {
    HG_ASSIGN_OR_RETURN(const uint32_t part, PartOfEntry(edges, entry, 0));
    return part == kNoRow ? OkStatus() : PutWith(parts_[part], 0);
  }

 private:
  struct Range {
    uint32_t begin = 0;
    uint32_t end = 0;
  };
  // Offsets in scratch_.
  struct Member {
    size_t key;
    size_t value;
    size_t end;
    uint32_t name;  // Equal for equal keys.
  };
  struct Part {
    Range members;
    Range facets;
    Range choices;  // Each is a range of links_, of which an object takes one.
  };

  // Moves what was written to scratch_ into members_.
  Range TakeMembers() {
    const auto begin = static_cast<uint32_t>(members_.size());
    for (size_t i = 0; i < written_.size(); ++i) {
      const auto [key, value] = written_[i];
      const size_t end = i + 1 < written_.size() ? written_[i + 1].key : scratch_.size();
      const absl::string_view name(scratch_.text().data() + key, value - key);
      members_.push_back({key, value, end, names_.try_emplace(name, names_.size()).first->second});
    }
    written_.clear();
    return {begin, static_cast<uint32_t>(members_.size())};
  }

  uint32_t AddPart(const Part& part) {
    if (part.members.begin == part.members.end && part.choices.begin == part.choices.end) {
      return kNoRow;
    }
    parts_.push_back(part);
    return static_cast<uint32_t>(parts_.size() - 1);
  }

  // kNoRow if it shows nothing.
  StatusOr<uint32_t> PartOfEntry(const Output& edges, uint32_t entry, size_t depth) {
    const uint32_t row = edges.rows[entry];
    if (row == kNoRow) return kNoRow;
    HG_ASSIGN_OR_RETURN(const uint32_t node, PartOfNode(*edges.child, row, depth));
    if (node == kNoRow || !edges.lists.facets_of(entry).bound()) return node;
    scratch_.PutFacets(*edges.field, edges.key, edges.lists.facets[entry]);
    return AddPart({parts_[node].members, TakeMembers(), parts_[node].choices});
  }

  StatusOr<uint32_t> PartOfNode(const Level& level, uint32_t row, size_t depth) {
    if (depth > kMaxReplyDepth) return TooDeep();
    HG_RETURN_IF_ERROR(scratch_.Tick());
    const size_t bytes = members_.capacity() * sizeof(Member) + parts_.capacity() * sizeof(Part) +
                         (choices_.capacity() + links_.capacity()) * sizeof(Range);
    if (bytes > charged_)
      HG_RETURN_IF_ERROR(session_.Charge(bytes - std::exchange(charged_, bytes)));
    if (ancestors_ != nullptr) {
      if (std::ranges::count(*ancestors_, level.nodes[row]) > 0) return kNoRow;
      ancestors_->push_back(level.nodes[row]);
      StatusOr<uint32_t> part = MakePart(level, row, depth);
      ancestors_->pop_back();
      return part;
    }
    if (level.number >= known_.size()) known_.resize(level.number + 1);
    std::vector<std::optional<uint32_t>>& known = known_[level.number];
    known.resize(level.nodes.size());
    if (!known[row]) {
      HG_ASSIGN_OR_RETURN(known[row], MakePart(level, row, depth));
    }
    return *known[row];
  }

  StatusOr<uint32_t> MakePart(const Level& level, uint32_t row, size_t depth) {
    for (const Output& output : level.outputs) {
      if (output.type == Output::Type::kGroups) scratch_.PutGroups(output.groups, row);
      const bool shown = !output.field->alias.empty() || output.type == Output::Type::kUid ||
                         output.field->type == Field::Type::kExpand;
      if (!shown || output.type == Output::Type::kGroups) continue;
      if (output.type == Output::Type::kUid) {
        scratch_.PutKey(output.key);
        scratch_.PutValue(Term::Node(level.nodes[row]));
      } else if (output.child == nullptr || output.child->nodes.empty()) {
        scratch_.PutValues(output, row);
      }
    }
    const Range members = TakeMembers();
    std::vector<Range> choices;
    for (const Output& output : level.outputs) {
      if (output.type != Output::Type::kEdges || output.lists.length(row) == 0) continue;
      HG_ASSIGN_OR_RETURN(const Range links, LinkChildren(output, row, depth + 1));
      if (links.begin < links.end) choices.push_back(links);
    }
    const auto first = static_cast<uint32_t>(choices_.size());
    choices_.insert(choices_.end(), choices.begin(), choices.end());
    return AddPart({members, {}, {first, static_cast<uint32_t>(choices_.size())}});
  }

  StatusOr<Range> LinkChildren(const Output& edges, uint32_t row, size_t depth) {
    // The places are taken first, as the children add links of their own.
    Range links{static_cast<uint32_t>(links_.size()), static_cast<uint32_t>(links_.size())};
    links_.resize(links_.size() + edges.lists.length(row) + edges.child->counts.size());
    for (uint32_t entry = edges.lists.begin(row); entry < edges.lists.end(row); ++entry) {
      HG_ASSIGN_OR_RETURN(const uint32_t part, PartOfEntry(edges, entry, depth));
      if (part != kNoRow) links_[links.end++] = part;
    }
    for (const Field* count : edges.child->counts) {
      if (count->alias.empty()) continue;
      scratch_.PutKey(count->alias);
      scratch_.PutValue(Term::Integer(edges.lists.length(row)));
      links_[links.end++] = AddPart({TakeMembers()});
    }
    return links;
  }

  // Writes every object that has what is chosen so far, `part`, and one of each pending choice.
  Status PutWith(const Part& part, size_t depth) {
    if (depth > kMaxReplyDepth) return TooDeep();
    const size_t chosen = chosen_.size();
    const size_t pending = pending_.size();
    for (const Range range : {part.members, part.facets}) {
      for (uint32_t member = range.begin; member < range.end; ++member) chosen_.push_back(member);
    }
    for (uint32_t i = part.choices.end; i-- > part.choices.begin;) pending_.push_back(choices_[i]);
    if (pending_.empty()) {
      HG_RETURN_IF_ERROR(out_.Tick());
      PutObject();
    } else {
      const Range links = pending_.back();
      pending_.pop_back();
      for (uint32_t link = links.begin; link < links.end; ++link) {
        HG_RETURN_IF_ERROR(PutWith(parts_[links_[link]], depth + 1));
      }
      pending_.push_back(links);
    }
    chosen_.resize(chosen);
    pending_.resize(pending);
    return OkStatus();
  }

  // The values of a key that occurs several times form an array.
  void PutObject() {
    const std::string_view text = scratch_.text();
    uses_.resize(names_.size());
    for (const uint32_t index : chosen_) ++uses_[members_[index].name];
    out_.Put('{');
    for (const uint32_t index : chosen_) {
      const Member& member = members_[index];
      const uint32_t uses = std::exchange(uses_[member.name], 0);
      if (uses == 1) out_.Put(text.substr(member.key, member.end - member.key));
      if (uses <= 1) continue;
      out_.Put(text.substr(member.key, member.value - member.key));
      out_.Put('[');
      for (const uint32_t other : chosen_) {
        const Member& same = members_[other];
        if (same.name == member.name) out_.Put(text.substr(same.value, same.end - same.value));
      }
      out_.Close(']');
    }
    out_.Close('}');
  }

  Session& session_;
  std::vector<NodeId>* const ancestors_;
  ReplyText& out_;
  ReplyText scratch_;
  std::vector<ReplyText::Member> written_;
  absl::flat_hash_map<std::string, uint32_t> names_;
  std::vector<Member> members_;
  std::vector<Part> parts_;
  std::vector<Range> choices_;
  std::vector<uint32_t> links_;
  std::deque<std::vector<std::optional<uint32_t>>> known_;  // Parts, by level and row.
  size_t charged_ = 0;

  std::vector<uint32_t> chosen_;  // Members.
  std::vector<Range> pending_;    // Choices, the next one last.
  std::vector<uint32_t> uses_;    // By name; zero between objects.
};

}  // namespace

std::unique_ptr<Normalizer> Normalizer::Make(Session& session, std::vector<NodeId>* ancestors,
                                             ReplyText& out) {
  return std::make_unique<PartNormalizer>(session, ancestors, out);
}

}  // namespace hopgraph::dql
