#include "planner/run_query.h"

#include "exec/batch_ops.h"
#include "exec/chain.h"
#include "monitor/request_trace.h"
#include "planner/anchoring.h"
#include "planner/anchors.h"
#include "planner/builder.h"
#include "planner/divided_tablets.h"
#include "planner/equality_joins.h"
#include "planner/explain.h"
#include "planner/liveness.h"
#include "planner/placement.h"
#include "planner/resolve.h"
#include "planner/rewrite.h"
#include "planner/shortlists.h"

namespace hopgraph {
namespace {

StatusOr<Pipeline> Plan(RequestContext& request, DataSource& data, TabletMap& tablets,
                        const Query& query, Explain explain, PlanningContext& context) {
  Relation relation = query.relation;
  HG_RETURN_IF_ERROR(Resolve(request, data, tablets, relation, context));
  if (explain != Explain::kNo) HG_RETURN_IF_ERROR(NameConstants(request, data, relation, context));
  Rewrite(relation, context);
  if (context.optimize) JoinOnEqualities(relation, context);
  if (context.anchored) context.given_literals = GivenLiterals(relation);
  const VarSet outputs(query.outputs);
  Frame frame;
  Builder builder(request, context);
  builder.AddClauses(relation.clauses, outputs, frame);
  HG_RETURN_IF_ERROR(builder.status());
  if (const Step* scan = context.anchored ? FindScan(frame.pipeline, context) : nullptr) {
    HG_RETURN_IF_ERROR(NameConstants(request, data, relation, context));
    return PermissionDenied(
        "anchored mode refuses to {}, as a query may only follow edges from ids or from values of "
        "@unique predicates",
        DescribeStep(*scan, context, tablets));
  }
  if (context.servers.size() > 1) PushFiltersIntoShares(frame.pipeline);
  if (context.optimize) AddShortlists(frame.pipeline);
  PruneColumns(frame.pipeline, outputs);
  PlaceHops(frame.pipeline);
  return std::move(frame.pipeline);
}

// For the slow-query log. The request may be past its deadline, so names get one of their own.
std::string DescribeAfterwards(const RequestContext& request, DataSource& data, TabletMap& tablets,
                               const Query& query, const Pipeline& pipeline,
                               PlanningContext& planning) {
  constexpr std::chrono::milliseconds kNamingTime{50};
  RequestContext naming(request.budget(), RequestContext::Clock::now() + kNamingTime,
                        request.space());
  NameConstants(naming, data, query.relation, planning).IgnoreError();  // Or they show as ids.
  return DescribePlan(pipeline, planning, tablets, nullptr);
}

}  // namespace

StatusOr<std::string> RunQuery(RequestContext& context, DataSource& data, TabletMap& tablets,
                               const Query& query, const RunOptions& options, RowConsumer consume) {
  const RequestContext::Clock::time_point start = RequestContext::Clock::now();
  PlanningContext planning{.optimize = options.optimize, .variable_names = query.variable_names};
  Anchoring* const anchoring = query.own_check ? nullptr : Anchoring::Of(context);
  planning.anchored = anchoring != nullptr;
  HG_ASSIGN_OR_RETURN(const Pipeline pipeline,
                      Plan(context, data, tablets, query, options.explain, planning));
  if (options.explain == Explain::kPlan) return DescribePlan(pipeline, planning, tablets, nullptr);

  Profile profile;
  const bool profiles = options.explain == Explain::kProfile;
  const Runtime runtime{{context, data.names(), data.id_limit()},
                        &data,
                        options.services,
                        profiles || planning.anchored ? &profile : nullptr,
                        options.procedures};
  FunctionSink output([&](const Batch& batch) {
    return Flatten(batch, context, [&](const Batch& flat) {
      const std::vector<ColumnPtr> owned = ColumnsOf(flat, query.outputs);
      std::vector<const Column*> columns;
      columns.reserve(owned.size());
      for (const ColumnPtr& column : owned) columns.push_back(column.get());
      return consume(columns, flat.rows);
    });
  });
  const Status outcome = anchoring != nullptr ? anchoring->Run(pipeline, runtime, output)
                                              : RunPipeline(pipeline, {runtime}, output);
  RequestTrace::NotePlan(context, RequestContext::Clock::now() - start, [&] {
    return DescribeAfterwards(context, data, tablets, query, pipeline, planning);
  });
  HG_RETURN_IF_ERROR(outcome);
  if (!profiles) return std::string();
  return DescribePlan(pipeline, planning, tablets, &profile);
}

}  // namespace hopgraph
