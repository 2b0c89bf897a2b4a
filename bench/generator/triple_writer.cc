#include "triple_writer.h"

#include <fmt/compile.h>

#include <cerrno>
#include <system_error>

namespace hopgraph {

void TripleWriter::Type(Entity subject, std::string_view type) {
  AppendEntity(subject);
  fmt::format_to(fmt::appender(buffer_),
                 FMT_COMPILE(" <http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
                             " <http://social.example/vocabulary#{}>"),
                 type);
  End("");
}

void TripleWriter::Edge(Entity subject, std::string_view predicate, Entity object) {
  Begin(subject, predicate);
  AppendEntity(object);
  End("");
}

void TripleWriter::Text(Entity subject, std::string_view predicate, std::string_view text) {
  Begin(subject, predicate);
  buffer_.push_back('"');
  buffer_.append(text);
  End("\"");
}

void TripleWriter::Integer(Entity subject, std::string_view predicate, uint64_t value) {
  Begin(subject, predicate);
  fmt::format_to(fmt::appender(buffer_), FMT_COMPILE("\"{}"), value);
  End("\"^^<http://www.w3.org/2001/XMLSchema#integer>");
}

void TripleWriter::Date(Entity subject, std::string_view predicate, std::chrono::sys_days day) {
  Begin(subject, predicate);
  AppendDate(day);
  End("\"^^<http://www.w3.org/2001/XMLSchema#date>");
}

void TripleWriter::DateTime(Entity subject, std::string_view predicate,
                            std::chrono::sys_seconds time) {
  const auto day = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::hh_mm_ss clock(time - day);
  Begin(subject, predicate);
  AppendDate(day);
  fmt::format_to(fmt::appender(buffer_), FMT_COMPILE("T{:02}:{:02}:{:02}Z"), clock.hours().count(),
                 clock.minutes().count(), clock.seconds().count());
  End("\"^^<http://www.w3.org/2001/XMLSchema#dateTime>");
}

void TripleWriter::Flush() {
  if (std::fwrite(buffer_.data(), 1, buffer_.size(), output_) != buffer_.size() ||
      std::fflush(output_) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot write the graph");
  }
  buffer_.clear();
}

void TripleWriter::Begin(Entity subject, std::string_view predicate) {
  AppendEntity(subject);
  fmt::format_to(fmt::appender(buffer_), FMT_COMPILE(" <http://social.example/vocabulary#{}> "),
                 predicate);
}

void TripleWriter::End(std::string_view suffix) {
  constexpr size_t kFlushBytes = 1 << 20;
  buffer_.append(suffix);
  buffer_.append(std::string_view(" .\n"));
  ++triples_;
  if (buffer_.size() >= kFlushBytes) Flush();
}

void TripleWriter::AppendEntity(Entity entity) {
  fmt::format_to(fmt::appender(buffer_), FMT_COMPILE("<http://social.example/{}/{}>"), entity.kind,
                 entity.number);
}

void TripleWriter::AppendDate(std::chrono::year_month_day date) {
  fmt::format_to(fmt::appender(buffer_), FMT_COMPILE("\"{}-{:02}-{:02}"),
                 static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                 static_cast<unsigned>(date.day()));
}

}  // namespace hopgraph
