// A JSON document that can be walked in any order, and whose numbers are still their text.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace hopgraph::dql {

// Values lie in one array, each followed by its descendants.
struct JsonValue {
  enum class Type : uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

  class Iterator {
   public:
    explicit Iterator(const JsonValue* at) : at_(at) {}
    const JsonValue& operator*() const { return *at_; }
    void operator++() { at_ += at_->span; }
    friend bool operator==(Iterator, Iterator) = default;

   private:
    const JsonValue* at_;
  };

  Type type = Type::kNull;
  uint32_t span = 1;      // This value and its descendants.
  uint32_t offset = 0;    // In the document.
  std::string_view key;   // Of an object's member.
  std::string_view text;  // A string unescaped, or another scalar as written.

  // Over the items or members.
  Iterator begin() const { return Iterator(this + 1); }
  Iterator end() const { return Iterator(this + span); }
  bool empty() const { return span == 1; }
  // The last member of that name, or null.
  const JsonValue* Find(std::string_view name) const;
};

class JsonTree {
 public:
  JsonTree();
  ~JsonTree();

  // `text` must be an object or an array, and outlive the tree. Call it once.
  Status Parse(std::string_view text);
  const JsonValue& root() const { return values_.front(); }
  // Gives `cause` the line and column of `value`.
  Status ErrorAt(const JsonValue& value, std::string_view cause) const;

 private:
  class Builder;

  Status ErrorAtOffset(size_t offset, std::string_view cause) const;

  std::string_view text_;
  std::unique_ptr<Builder> builder_;  // Owns the values' text.
  std::vector<JsonValue> values_;
};

}  // namespace hopgraph::dql
