// The log on standard error: one line for each event, whatever its text holds. Plain messages are
// written with spdlog's own functions.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <variant>

namespace hopgraph {

enum class LogFormat : uint8_t { kText, kJson };
enum class LogLevel : uint8_t { kInfo, kWarning, kError };

struct LogOptions {
  LogFormat format = LogFormat::kText;
  LogLevel level = LogLevel::kInfo;
};

struct LogField {
  std::string_view name;  // A constant.
  std::variant<uint64_t, double, std::string> value;
};

// Not while other threads run.
void StartLogging(const LogOptions& options);
LogFormat CurrentLogFormat();

void LogError(std::string_view message);
void LogWarning(std::string_view message, std::span<const LogField> fields);

// With its line end. It is valid UTF-8, holds no other control character, and shows URLs as
// RedactUrls does.
std::string LogLine(LogFormat format, std::chrono::system_clock::time_point time,
                    std::string_view level, std::string_view message,
                    std::span<const LogField> fields);

}  // namespace hopgraph
