#include "planner/join_order.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cmath>
#include <deque>

#include "term/term.h"

namespace hopgraph {
namespace {

constexpr double kCompactCost = 2;   // Per row.
constexpr double kCallCost = 20000;  // A round trip.
constexpr double kShipCost = 8;      // Per row that crosses the network.
// Rows are never free: whatever follows must handle them.
constexpr double kRowPenalty = 3;
constexpr double kMinCompactRows = 200;
constexpr double kMaxRows = 1e30;
// About the number of candidates that one search may cost.
constexpr size_t kSearchBudget = 20000;
// A plan below this runs in less time than the search for a better one would take.
constexpr double kCostWorthSearching = 2000;
constexpr size_t kUnchargedBytes = 256 << 10;

struct State {
  const State* parent = nullptr;
  JoinChoice choice;
  VarSet placed;  // By unit.
  VarSet bound;
  uint64_t fingerprint = 0;   // Of `placed`.
  size_t dead_variables = 0;  // When rows were last merged.
};

struct Candidate {
  const State* parent;
  size_t unit;
  double joined_rows;
  double rows;
  double cost;

  double score() const { return cost + kRowPenalty * rows; }
};

class Search {
 public:
  explicit Search(const JoinProblem& problem) : problem_(problem) {
    VarSet seen;
    shared_ = problem.needed;
    for (const JoinUnit& unit : problem.units) {
      VarSet& variables = unit_variables_.emplace_back();
      for (const VariableEstimate& entry : unit.variables) variables.Add(entry.variable);
      shared_ |= variables & seen;
      seen |= variables;
    }
    for (size_t i = 0; i < problem.filters.size(); ++i) {
      shared_ |= problem.filters[i].variables;
      for (const Var variable : problem.filters[i].variables.List()) {
        filters_by_variable_[variable].push_back(i);
      }
    }
  }

  // Keeps the best `width` orders of each length. Empty if none can cost less than `ceiling`.
  StatusOr<std::vector<JoinChoice>> Run(const RequestContext& request, const Estimate& input,
                                        size_t width, double ceiling = HUGE_VAL) {
    const size_t count = problem_.units.size();
    states_.clear();
    State& start = states_.emplace_back();
    start.choice.after = input;
    for (const VariableEstimate& entry : input.variables) start.bound.Add(entry.variable);

    std::vector<const State*> beam = {&start};
    std::vector<Candidate> candidates;
    Reservation memory(request.budget());
    for (size_t level = 0; level < count; ++level) {
      // Every state holds an estimate of each variable so far, with spare room, and so does the
      // order.
      const size_t bytes = 3 * states_.size() * beam[0]->choice.after.variables.size() *
                           sizeof(VariableEstimate) / 2;
      if (bytes > kUnchargedBytes) HG_RETURN_IF_ERROR(memory.Resize(bytes));
      HG_RETURN_IF_ERROR(request.Check());
      candidates.clear();
      for (const State* state : beam) AddCandidates(*state, candidates);
      std::erase_if(candidates, [&](const Candidate& next) { return next.cost > ceiling; });
      if (candidates.empty()) return std::vector<JoinChoice>();
      beam = Best(candidates, level + 1 == count ? 1 : width, level + 1 < count);
    }
    std::vector<JoinChoice> order(count);
    const State* state = beam.front();
    for (size_t i = count; i-- > 0; state = state->parent) order[i] = state->choice;
    return order;
  }

 private:
  void AddCandidates(const State& state, std::vector<Candidate>& candidates) const {
    const size_t before = candidates.size();
    for (const bool waiting_too : {false, true}) {
      for (Var unit = 0; unit < problem_.units.size(); ++unit) {
        if (state.placed.Has(unit)) continue;
        if (waiting_too || problem_.units[unit].IsReady(state.bound)) {
          candidates.push_back(Cost(state, unit));
        }
      }
      if (candidates.size() > before) return;
    }
  }

  Candidate Cost(const State& state, size_t index) const {
    const JoinUnit& unit = problem_.units[index];
    const Estimate& input = state.choice.after;
    double fanout = unit.rows;
    bool connected = false;
    bool flattens = false;
    double selectivity = 1;
    for (const VariableEstimate& own : unit.variables) {
      if (state.bound.Has(own.variable)) {
        connected = true;
        fanout /= std::max(input.Find(own.variable)->domain, own.domain);
      } else if (shared_.Has(own.variable)) {
        flattens = true;
        selectivity *= SelectivityOfBinding(own.variable, state, index);
      }
    }
    const double joined =
        std::min(input.rows * (flattens ? fanout : std::min(fanout, 1.0)), kMaxRows);
    double cost = input.cost + joined;
    if (unit.probe_cost == 0) {
      cost += unit.scan_cost + kHashCost * (unit.rows + input.rows);
    } else if (connected) {
      cost += input.rows * unit.probe_cost;
    } else {
      // A scan that is bounded by a filter never outputs what that rejects.
      cost += std::max(input.rows, 1.0) * unit.scan_cost - joined * (1 - selectivity);
    }
    if (unit.server != 0 && unit.server != input.server) cost += kCallCost + kShipCost * input.rows;
    return {&state, index, joined, joined * selectivity, cost};
  }

  // Of the filters that the unit completes, those for which `variable` is the last one to come.
  double SelectivityOfBinding(Var variable, const State& state, size_t unit) const {
    const auto found = filters_by_variable_.find(variable);
    if (found == filters_by_variable_.end()) return 1;
    double selectivity = 1;
    for (const size_t index : found->second) {
      const VarSet missing = problem_.filters[index].variables - state.bound;
      if (missing.Within(unit_variables_[unit]) && missing.List().back() == variable) {
        selectivity *= problem_.filters[index].selectivity;
      }
    }
    return selectivity;
  }

  // The cheapest candidates that differ in their units or in where their rows are.
  std::vector<const State*> Best(std::vector<Candidate>& candidates, size_t width, bool more) {
    const auto later = [](const Candidate& a, const Candidate& b) {
      return std::pair(a.score(), a.unit) > std::pair(b.score(), b.unit);
    };
    std::vector<const State*> beam;
    std::ranges::make_heap(candidates, later);
    for (; !candidates.empty() && beam.size() < width; candidates.pop_back()) {
      std::ranges::pop_heap(candidates, later);
      const Candidate& candidate = candidates.back();
      const uint64_t fingerprint =
          candidate.parent->fingerprint + MixBits(MixBits(candidate.unit + 1));
      const ServerId own = problem_.units[candidate.unit].server;
      const ServerId server = own != 0 ? own : candidate.parent->choice.after.server;
      const auto same = [&](const State* other) {
        return other->fingerprint == fingerprint && other->choice.after.server == server;
      };
      if (std::ranges::any_of(beam, same)) continue;
      State& state = Advance(candidate);
      state.fingerprint = fingerprint;
      state.choice.after.server = server;
      if (more && problem_.may_compact) ConsiderCompacting(state);
      beam.push_back(&state);
    }
    return beam;
  }

  State& Advance(const Candidate& candidate) {
    State& state = states_.emplace_back(*candidate.parent);
    state.parent = candidate.parent;
    state.placed.Add(static_cast<Var>(candidate.unit));
    state.bound |= unit_variables_[candidate.unit];
    JoinChoice& choice = state.choice;
    choice.unit = candidate.unit;
    choice.joined_rows = candidate.joined_rows;
    choice.compact = false;
    Estimate& after = choice.after;
    after.rows = candidate.rows;
    after.cost = candidate.cost;
    for (const VariableEstimate& own : problem_.units[candidate.unit].variables) {
      auto known =
          std::ranges::lower_bound(after.variables, own.variable, {}, &VariableEstimate::variable);
      if (after.Find(own.variable) == nullptr) known = after.variables.insert(known, own);
      known->domain = std::min(known->domain, own.domain);
      known->distinct = std::min(known->distinct, own.distinct);
    }
    for (VariableEstimate& entry : after.variables) {
      entry.distinct = std::clamp(after.rows, 1.0, std::max(entry.distinct, 1.0));
    }
    return state;
  }

  // Merging pays where a variable has died and the live ones have few combinations. A lone
  // variable is merged in any case: real degrees are skewed, and the frontier comes out sorted.
  void ConsiderCompacting(State& state) const {
    Estimate& after = state.choice.after;
    if (after.rows < kMinCompactRows) return;
    VarSet live = problem_.needed;
    for (Var unit = 0; unit < unit_variables_.size(); ++unit) {
      if (!state.placed.Has(unit)) live |= unit_variables_[unit];
    }
    for (const JoinFilter& filter : problem_.filters) {
      if (!filter.variables.Within(state.bound)) live |= filter.variables;
    }
    double combinations = 1;
    size_t live_count = 0;
    size_t dead_count = 0;
    bool repeats = false;
    for (const VariableEstimate& entry : after.variables) {
      if (live.Has(entry.variable)) {
        combinations *= entry.distinct;
        ++live_count;
      } else if (shared_.Has(entry.variable)) {
        ++dead_count;
        repeats = repeats || entry.distinct > 1;
      }
    }
    if (!repeats || dead_count == state.dead_variables) return;
    const double merged = std::min(after.rows, combinations);
    if (live_count != 1 && merged > after.rows / 4) return;
    state.choice.compact = true;
    state.dead_variables = dead_count;
    after.cost += after.rows * (live_count == 1 ? kCompactCost : kHashCost);
    after.rows = merged;
  }

  const JoinProblem& problem_;
  std::vector<VarSet> unit_variables_;
  VarSet shared_;  // The variables that more than their one unit reads.
  absl::flat_hash_map<Var, absl::InlinedVector<size_t, 2>> filters_by_variable_;
  std::deque<State> states_;
};

}  // namespace

const VariableEstimate* Estimate::Find(Var variable) const {
  const auto found = std::ranges::lower_bound(variables, variable, {}, &VariableEstimate::variable);
  return found == variables.end() || found->variable != variable ? nullptr : &*found;
}

StatusOr<std::vector<JoinChoice>> OrderJoins(const RequestContext& request,
                                             const JoinProblem& problem, const Estimate& input) {
  const size_t count = problem.units.size();
  const size_t width = std::clamp<size_t>(kSearchBudget / (count * count), 1, 32);
  Search search(problem);
  if (count <= 3 && width > 1) return search.Run(request, input, width);
  HG_ASSIGN_OR_RETURN(std::vector<JoinChoice> greedy, search.Run(request, input, 1));
  const Estimate& result = greedy.back().after;
  // With the one call that any order needs, if there are no others.
  const double cost = result.cost - input.cost - (input.server == 0 ? kCallCost : 0);
  if (width == 1 || cost < kCostWorthSearching) return greedy;
  // Where the cost is in calls, this rules out every order that starts with a scan.
  const double ceiling = result.cost + kRowPenalty * result.rows;
  HG_ASSIGN_OR_RETURN(std::vector<JoinChoice> best, search.Run(request, input, width, ceiling));
  return best.empty() ? greedy : best;
}

}  // namespace hopgraph
