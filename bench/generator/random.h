// Random draws that do not depend on the standard library, whose distributions vary by vendor.
#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace hopgraph {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  // Uniform in [0, limit).
  uint64_t Below(uint64_t limit) { return engine_() % limit; }
  // Uniform in [0, 1).
  double Fraction() { return static_cast<double>(engine_() >> 11) * 0x1p-53; }
  bool Chance(double probability) { return Fraction() < probability; }
  // In [0, limit), with n about 1 / (n + 1) times as likely as 0: Zipf's law.
  uint64_t Zipf(uint64_t limit) {
    return static_cast<uint64_t>(std::pow(static_cast<double>(limit + 1), Fraction())) - 1;
  }
  // At least `least`, with a power-law tail and a mean of 2.5 times `least`.
  uint64_t Pareto(double least) {
    return static_cast<uint64_t>(least * std::pow(1 - Fraction(), -0.6));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace hopgraph
