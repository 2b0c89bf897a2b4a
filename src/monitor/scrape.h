#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace prometheus {
class Collectable;
struct MetricFamily;
}  // namespace prometheus

namespace hopgraph {

// The metrics of one moment, as they are gathered for a reply to /metrics.
class Scrape {
 public:
  using Labels = std::map<std::string, std::string>;

  static constexpr std::string_view kMediaType = "text/plain; version=0.0.4; charset=utf-8";

  Scrape();
  ~Scrape();

  // A name that ends in "_total" is a counter's, and any other a gauge's.
  template <class Number>
  void Add(std::string_view name, std::string_view help, Number value, const Labels& labels = {}) {
    AddSample(name, help, static_cast<double>(value), labels);
  }
  void Add(const prometheus::Collectable& metrics);

  std::string Text() const;

 private:
  void AddSample(std::string_view name, std::string_view help, double value, const Labels& labels);

  std::vector<prometheus::MetricFamily> families_;
};

}  // namespace hopgraph
