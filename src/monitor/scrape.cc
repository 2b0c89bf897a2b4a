#include "monitor/scrape.h"

#include <prometheus/collectable.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <iterator>

namespace hopgraph {

Scrape::Scrape() = default;
Scrape::~Scrape() = default;

void Scrape::Add(const prometheus::Collectable& metrics) {
  std::ranges::move(metrics.Collect(), std::back_inserter(families_));
}

void Scrape::AddSample(std::string_view name, std::string_view help, double value,
                       const Labels& labels) {
  using prometheus::MetricType;
  auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
  if (family == families_.end()) {
    const MetricType type = name.ends_with("_total") ? MetricType::Counter : MetricType::Gauge;
    family = families_.insert(family, {std::string(name), std::string(help), type});
  }
  prometheus::ClientMetric& sample = family->metric.emplace_back();
  sample.counter.value = sample.gauge.value = value;
  for (const auto& [label, text] : labels) sample.label.push_back({label, text});
}

std::string Scrape::Text() const { return prometheus::TextSerializer().Serialize(families_); }

}  // namespace hopgraph
