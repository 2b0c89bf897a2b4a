#include "dql_read/block_order.h"

#include <map>
#include <string_view>

namespace hopgraph::dql {
namespace {

// The names may be empty, and may repeat.
struct Mentions {
  std::vector<std::string_view> defined;
  std::vector<std::string_view> used;

  void Add(const Argument& argument) {
    if (argument.type == Argument::Type::kValue || argument.type == Argument::Type::kVariable) {
      used.push_back(argument.text);
    }
  }
  void Add(const Function& function) {
    used.push_back(function.source.variable);
    for (const Argument& argument : function.arguments) Add(argument);
  }
  void Add(const Condition& condition) {
    Add(condition.function);
    for (const Condition& part : condition.parts) Add(part);
  }
  void Add(const Math& math) {
    if (math.type == Math::Type::kVariable) used.push_back(math.text);
    for (const Math& operand : math.operands) Add(operand);
  }
  void Add(const Field& field) {
    defined.push_back(field.variable);
    for (const FacetRequest& facet : field.facets) defined.push_back(facet.variable);
    used.push_back(field.source_variable);
    for (const Order& order : field.order) used.push_back(order.source.variable);
    if (field.root) Add(*field.root);
    if (field.math) Add(*field.math);
    if (field.filter) Add(*field.filter);
    if (field.facet_filter) Add(*field.facet_filter);
    if (field.shortest) {
      Add(field.shortest->from);
      Add(field.shortest->to);
    }
    for (const Field& child : field.children) Add(child);
  }
};

}  // namespace

StatusOr<std::vector<size_t>> OrderBlocks(const std::vector<Field>& blocks) {
  if (blocks.size() == 1) return std::vector<size_t>{0};
  std::vector<Mentions> mentions(blocks.size());
  std::map<std::string_view, size_t> definers;
  for (size_t block = 0; block < blocks.size(); ++block) {
    mentions[block].Add(blocks[block]);
    for (const std::string_view name : mentions[block].defined) {
      if (!name.empty()) definers.emplace(name, block);
    }
  }
  std::vector<std::vector<size_t>> users(blocks.size());
  std::vector<size_t> awaited(blocks.size());
  std::vector<size_t> order;
  for (size_t block = 0; block < blocks.size(); ++block) {
    for (const std::string_view name : mentions[block].used) {
      const auto definer = definers.find(name);
      if (definer == definers.end() || definer->second == block) continue;
      users[definer->second].push_back(block);
      ++awaited[block];
    }
    if (awaited[block] == 0) order.push_back(block);
  }
  for (size_t i = 0; i < order.size(); ++i) {
    for (const size_t user : users[order[i]]) {
      if (--awaited[user] == 0) order.push_back(user);
    }
  }
  if (order.size() < blocks.size()) return InvalidArgument("the blocks use each other's variables");
  return order;
}

}  // namespace hopgraph::dql
