#include "planner/divided_tablets.h"

#include "plan/functions.h"

namespace hopgraph {
namespace {

Expression IsSubjectOfShare(Var subject, const SubjectRanges& ranges) {
  Expression any{.op = Op::kOr};
  for (const SubjectRange& range : ranges) {
    any.arguments.push_back({.op = Op::kCall,
                             .arguments = {Expression::Variable(subject),
                                           Expression::Constant(OwnedTerm(Term::Node(range.first))),
                                           Expression::Constant(OwnedTerm(Term::Node(range.last)))},
                             .constant = OwnedTerm(Kind::kString, function::kNodeBetween)});
  }
  return any.arguments.size() == 1 ? std::move(any.arguments[0]) : std::move(any);
}

}  // namespace

void AddMatchOnTablet(Match match, const TabletInfo& tablet, bool routed, Frame& frame) {
  match.server = tablet.server;
  const auto* constant = std::get_if<OwnedTerm>(&match.pattern.subject);
  if (constant != nullptr && constant->kind() == Kind::kNode) {
    for (const TabletShare& share : tablet.shares) {
      if (share.subjects.Contains(constant->get().payload)) match.server = share.server;
    }
  }
  if (constant != nullptr || tablet.shares.empty()) return frame.Add(std::move(match));

  Branches each_share{.overlap = true};
  for (const TabletShare& share : tablet.shares) {
    Frame branch = frame.Fork();
    branch.estimate.rows /= static_cast<double>(tablet.shares.size());
    if (routed) {
      branch.Add(Filter{IsSubjectOfShare(std::get<Var>(match.pattern.subject), share.subjects)});
    }
    match.server = share.server;
    branch.Add(match);
    each_share.branches.push_back(std::move(branch.pipeline));
  }
  frame.Add(std::move(each_share));
}

void PushFiltersIntoShares(Pipeline& pipeline) {
  std::vector<Step> kept;
  for (Step& step : pipeline.steps) {
    ForEachNested(step, PushFiltersIntoShares);
    auto* shares = kept.empty() ? nullptr : std::get_if<Branches>(&kept.back().action);
    if (shares != nullptr && shares->overlap && std::holds_alternative<Filter>(step.action)) {
      for (Pipeline& branch : shares->branches) branch.steps.push_back(step);
    } else {
      kept.push_back(std::move(step));
    }
  }
  pipeline.steps = std::move(kept);
}

}  // namespace hopgraph
