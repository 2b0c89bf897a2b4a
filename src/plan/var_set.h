#pragma once

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "plan/expression.h"

namespace hopgraph {

class VarSet {
 public:
  VarSet() = default;
  explicit VarSet(std::span<const Var> variables) {
    for (const Var variable : variables) Add(variable);
  }

  bool Has(Var variable) const { return (Word(variable / 64) >> (variable % 64) & 1) != 0; }
  bool empty() const { return !Intersects(*this); }
  bool Intersects(const VarSet& other) const {
    for (size_t i = 0; i < words_.size(); ++i) {
      if ((words_[i] & other.Word(i)) != 0) return true;
    }
    return false;
  }
  bool Within(const VarSet& other) const {
    for (size_t i = 0; i < words_.size(); ++i) {
      if ((words_[i] & ~other.Word(i)) != 0) return false;
    }
    return true;
  }
  // Ascending.
  std::vector<Var> List() const {
    std::vector<Var> variables;
    for (size_t i = 0; i < words_.size(); ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1) {
        variables.push_back(static_cast<Var>(i * 64 + std::countr_zero(word)));
      }
    }
    return variables;
  }

  void Add(Var variable) {
    if (variable / 64 >= words_.size()) words_.resize(variable / 64 + 1);
    words_[variable / 64] |= uint64_t{1} << (variable % 64);
  }
  void Remove(Var variable) {
    if (Has(variable)) words_[variable / 64] ^= uint64_t{1} << (variable % 64);
  }
  VarSet& operator|=(const VarSet& other) {
    words_.resize(std::max(words_.size(), other.words_.size()));
    for (size_t i = 0; i < other.words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }
  VarSet& operator&=(const VarSet& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= other.Word(i);
    return *this;
  }
  VarSet& operator-=(const VarSet& other) {
    for (size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.Word(i);
    return *this;
  }
  friend VarSet operator|(VarSet a, const VarSet& b) { return a |= b; }
  friend VarSet operator&(VarSet a, const VarSet& b) { return a &= b; }
  friend VarSet operator-(VarSet a, const VarSet& b) { return a -= b; }

 private:
  uint64_t Word(size_t index) const { return index < words_.size() ? words_[index] : 0; }

  absl::InlinedVector<uint64_t, 2> words_;
};

}  // namespace hopgraph
