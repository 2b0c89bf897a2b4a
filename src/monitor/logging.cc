#include "monitor/logging.h"

#include <fmt/chrono.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <array>

#include "formats/lexical.h"
#include "monitor/redaction.h"
#include "term/quoting.h"

namespace hopgraph {
namespace {

LogFormat current_format = LogFormat::kText;
// Of the event that this thread is logging, as spdlog has no place for them.
thread_local std::span<const LogField> current_fields;

// What a terminal or a viewer would obey: C1 controls, line separators and changes of direction.
bool IsWideControl(char32_t c) {
  return (c >= 0x80 && c <= 0x9f) || (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

// With JSON's escapes. Outside quotes, a quote needs none.
void AppendLogText(std::string_view text, bool quoted, std::string& out) {
  std::string escaped;
  EscapeText(RedactUrls(std::string(text)), [&](std::string_view piece) {
    escaped += !quoted && piece == R"(\")" ? "\"" : piece;
  });
  if (quoted) out += '"';
  for (std::string_view rest = escaped; !rest.empty();) {
    std::string_view valid = rest.substr(0, FindInvalidUtf8(rest));
    rest.remove_prefix(valid.size());
    while (!valid.empty()) {
      const CodePoint next = DecodeUtf8(valid);
      if (IsWideControl(next.value)) {
        out += fmt::format("\\u{:04X}", static_cast<uint32_t>(next.value));
      } else {
        out += valid.substr(0, next.size);
      }
      valid.remove_prefix(next.size);
    }
    if (rest.empty()) break;
    out += "\uFFFD";
    rest.remove_prefix(1);
  }
  if (quoted) out += '"';
}

class LineFormatter final : public spdlog::formatter {
 public:
  void format(const spdlog::details::log_msg& event, spdlog::memory_buf_t& out) override {
    const spdlog::string_view_t level = spdlog::level::to_string_view(event.level);
    out.append(LogLine(current_format, event.time, {level.data(), level.size()},
                       {event.payload.data(), event.payload.size()}, current_fields));
  }
  std::unique_ptr<spdlog::formatter> clone() const override {
    return std::make_unique<LineFormatter>();
  }
};

}  // namespace

void StartLogging(const LogOptions& options) {
  constexpr std::array kLevels = {spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  current_format = options.format;
  auto logger = std::make_shared<spdlog::logger>("hopgraph",
                                                 std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger->set_formatter(std::make_unique<LineFormatter>());
  logger->set_level(kLevels[static_cast<size_t>(options.level)]);
  spdlog::set_default_logger(std::move(logger));
}

LogFormat CurrentLogFormat() { return current_format; }

void LogError(std::string_view message) { spdlog::error("{}", message); }

void LogWarning(std::string_view message, std::span<const LogField> fields) {
  current_fields = fields;
  spdlog::warn("{}", message);
  current_fields = {};
}

std::string LogLine(LogFormat format, std::chrono::system_clock::time_point time,
                    std::string_view level, std::string_view message,
                    std::span<const LogField> fields) {
  const bool json = format == LogFormat::kJson;
  const int64_t milliseconds = time.time_since_epoch() / std::chrono::milliseconds(1);
  const std::string stamp =
      fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(milliseconds / 1000), milliseconds % 1000);
  std::string line = json ? fmt::format(R"({{"time":"{}","level":"{}","message":)", stamp, level)
                          : fmt::format("{} {} ", stamp, level);
  AppendLogText(message, json, line);
  for (const auto& [name, value] : fields) {
    line += json ? fmt::format(R"(,"{}":)", name) : fmt::format(" {}=", name);
    if (const auto* text = std::get_if<std::string>(&value)) {
      AppendLogText(*text, true, line);
    } else if (const auto* count = std::get_if<uint64_t>(&value)) {
      line += std::to_string(*count);
    } else {
      line += fmt::format("{:.6f}", std::get<double>(value));
    }
  }
  return line += json ? "}\n" : "\n";
}

}  // namespace hopgraph
