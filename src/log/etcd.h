// A small client of etcd's v3 API.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "base/status.h"

namespace hopgraph {

// Runs `then` if every condition holds, and else `otherwise`, atomically.
struct EtcdTxn {
  // With an `end`, these concern every key in [key, end).
  struct Condition {
    enum class Type : uint8_t { kValueIs, kModifiedAt, kCreatedBefore };
    Type type;
    std::string key;
    std::string value;
    int64_t revision = 0;  // An absent key was modified at 0.
    std::string end;
  };
  struct Operation {
    enum class Type : uint8_t { kGet, kPut, kErase };
    Type type;
    std::string key;
    std::string value_or_end;
  };

  static Condition ValueIs(std::string key, std::string value) {
    return {Condition::Type::kValueIs, std::move(key), std::move(value)};
  }
  static Condition ModifiedAt(std::string key, int64_t revision) {
    return {Condition::Type::kModifiedAt, std::move(key), {}, revision};
  }
  static Condition CreatedBefore(std::string key, std::string end, int64_t revision) {
    return {Condition::Type::kCreatedBefore, std::move(key), {}, revision, std::move(end)};
  }
  static Operation Get(std::string key, std::string end = {}) {
    return {Operation::Type::kGet, std::move(key), std::move(end)};
  }
  static Operation Put(std::string key, std::string value) {
    return {Operation::Type::kPut, std::move(key), std::move(value)};
  }
  static Operation Erase(std::string key, std::string end = {}) {
    return {Operation::Type::kErase, std::move(key), std::move(end)};
  }

  std::vector<Condition> conditions;
  std::vector<Operation> then;
  std::vector<Operation> otherwise;
};

struct EtcdEntry {
  std::string key;
  std::string value;
  int64_t modified = 0;
};

struct EtcdResult {
  bool succeeded = false;
  int64_t revision = 0;
  // For each operation that ran, what it found, in key order.
  std::vector<std::vector<EtcdEntry>> found;
};

// Every call takes a few seconds at most. It fails with Unavailable, after which the next call
// tries another member, and a transaction may still take effect. Thread-safe.
class Etcd {
 public:
  // `members` are HOST:PORT. Connects on first use.
  static StatusOr<std::unique_ptr<Etcd>> Make(const std::vector<std::string>& members);
  virtual ~Etcd() = default;

  virtual StatusOr<EtcdResult> Run(const EtcdTxn& txn) = 0;
  // Drops the history before `revision`, so that etcd can reuse the space of deleted keys.
  virtual Status Compact(int64_t revision) = 0;
  // If etcd has run out of space: compacts, shrinks each member's file and clears the alarm. Until
  // then it may refuse every transaction, even one that only reads.
  virtual Status ClearSpaceAlarm() = 0;
  // Calls `changed` when `key` may have changed, until `stop`. It may miss changes.
  virtual void Watch(const std::string& key, const std::stop_token& stop,
                     const std::function<void()>& changed) = 0;
};

// An absent key gives an entry that is empty, and was modified at 0.
StatusOr<EtcdEntry> GetOrEmpty(Etcd& etcd, const std::string& key);

}  // namespace hopgraph
