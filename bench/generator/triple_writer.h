// Writes the social vocabulary as N-Triples, with canonical literals.
#pragma once

#include <fmt/format.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string_view>

namespace hopgraph {

// The node <http://social.example/KIND/NUMBER>.
struct Entity {
  std::string_view kind;
  uint64_t number;
};

// Throws std::system_error if the output cannot be written.
class TripleWriter {
 public:
  explicit TripleWriter(std::FILE* output) : output_(output) {}

  void Type(Entity subject, std::string_view type);
  void Edge(Entity subject, std::string_view predicate, Entity object);
  // `text` must need no escapes.
  void Text(Entity subject, std::string_view predicate, std::string_view text);
  void Integer(Entity subject, std::string_view predicate, uint64_t value);
  void Date(Entity subject, std::string_view predicate, std::chrono::sys_days day);
  void DateTime(Entity subject, std::string_view predicate, std::chrono::sys_seconds time);
  void Flush();

  uint64_t triples() const { return triples_; }

 private:
  void Begin(Entity subject, std::string_view predicate);
  void End(std::string_view suffix);
  void AppendEntity(Entity entity);
  void AppendDate(std::chrono::year_month_day date);

  std::FILE* output_;
  fmt::memory_buffer buffer_;
  uint64_t triples_ = 0;
};

}  // namespace hopgraph
