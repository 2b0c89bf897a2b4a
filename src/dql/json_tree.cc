#include "dql/json_tree.h"

#include <absl/strings/ascii.h>
#include <simdjson.h>

#include "base/text.h"
#include "dql/scanner.h"
#include "dql/size_limits.h"
#include "formats/lexical.h"

namespace hopgraph::dql {
namespace {

namespace ondemand = simdjson::ondemand;

bool IsJsonNumber(std::string_view text) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || !absl::ascii_isdigit(digits[0])) return false;
  if (digits.size() > 1 && digits[0] == '0' && absl::ascii_isdigit(digits[1])) return false;
  return ScanNumber(text).size == text.size();
}

// The offset of the string that has a raw control character or no end, which simdjson finds
// without saying where.
size_t FindBrokenString(std::string_view text) {
  size_t open = std::string_view::npos;
  for (size_t at = 0; at < text.size(); ++at) {
    if (open == std::string_view::npos) {
      if (text[at] == '"') open = at;
    } else if (static_cast<uint8_t>(text[at]) < ' ') {
      break;
    } else if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      open = std::string_view::npos;
    }
  }
  return std::min(open, text.size());
}

}  // namespace

class JsonTree::Builder {
 public:
  Builder(std::string_view text, std::vector<JsonValue>& values)
      : text_(text.data(), text.size()), values_(values) {}

  // Null if all is well, and otherwise what is wrong at offset().
  const char* Build() {
    const std::string_view text(text_.data(), text_.size());
    ondemand::document document;
    simdjson::error_code error = parser_.iterate(text_).get(document);
    if (error == simdjson::UTF8_ERROR) {
      offset_ = FindInvalidUtf8(text);
      return "this is not valid UTF-8";
    }
    if (error == simdjson::UNCLOSED_STRING || error == simdjson::UNESCAPED_CHARS) {
      offset_ = FindBrokenString(text);
      return "the string has no closing quote, or holds a raw control character";
    }
    if (error == simdjson::CAPACITY) return "the JSON text is larger than the limit of 4 GiB";
    ondemand::value root;
    if (error != simdjson::SUCCESS || document.get_value().get(root) != simdjson::SUCCESS) {
      return "expected a JSON object or array";
    }
    error = Append(root, {}, 1);
    const char* location = nullptr;
    const bool has_more = document.current_location().get(location) == simdjson::SUCCESS;
    if (error == simdjson::SUCCESS && !has_more) return nullptr;
    if (has_more && (error == simdjson::SUCCESS || error == simdjson::TAPE_ERROR)) {
      offset_ = std::min<size_t>(location - text_.data(), text_.size());
    }
    switch (error) {
      case simdjson::SUCCESS:
        return "expected nothing more after the JSON value";
      case simdjson::DEPTH_ERROR:
        return too_deep_.c_str();
      case simdjson::STRING_ERROR:
        return "the string has a bad escape";
      case simdjson::NUMBER_ERROR:
        return "expected a JSON value";
      default:
        return "this is not JSON: a comma, colon, key or bracket is missing or misplaced";
    }
  }

  size_t offset() const { return offset_; }

 private:
  simdjson::error_code Append(ondemand::value value, std::string_view key, size_t depth) {
    std::string_view token = value.raw_json_token();
    offset_ = token.data() - text_.data();
    if (depth > kMaxDepth) return simdjson::DEPTH_ERROR;
    const size_t index = values_.size();
    values_.push_back({.offset = static_cast<uint32_t>(offset_), .key = key});
    const char first = token.empty() ? '\0' : token[0];
    if (first == '"') {
      values_.back().type = JsonValue::Type::kString;
      return value.get_string().get(values_.back().text);
    }
    if (first == '{' || first == '[') {
      values_.back().type = first == '{' ? JsonValue::Type::kObject : JsonValue::Type::kArray;
      const simdjson::error_code error =
          first == '{' ? AppendMembers(value, depth) : AppendItems(value, depth);
      values_[index].span = static_cast<uint32_t>(values_.size() - index);
      return error;
    }
    values_.back().text = token = TrimSpace(token);
    if (token == "true" || token == "false") {
      values_.back().type = JsonValue::Type::kBoolean;
    } else if (IsJsonNumber(token)) {
      values_.back().type = JsonValue::Type::kNumber;
    } else if (token != "null") {
      return simdjson::NUMBER_ERROR;
    }
    return simdjson::SUCCESS;
  }

  simdjson::error_code AppendMembers(ondemand::value& value, size_t depth) {
    ondemand::object object;
    SIMDJSON_TRY(value.get_object().get(object));
    for (auto member : object) {
      std::string_view key;
      ondemand::value child;
      SIMDJSON_TRY(member.unescaped_key().get(key));
      SIMDJSON_TRY(member.value().get(child));
      SIMDJSON_TRY(Append(child, key, depth + 1));
    }
    return simdjson::SUCCESS;
  }

  simdjson::error_code AppendItems(ondemand::value& value, size_t depth) {
    ondemand::array array;
    SIMDJSON_TRY(value.get_array().get(array));
    for (auto item : array) {
      ondemand::value child;
      SIMDJSON_TRY(item.get(child));
      SIMDJSON_TRY(Append(child, {}, depth + 1));
    }
    return simdjson::SUCCESS;
  }

  const simdjson::padded_string text_;
  const std::string too_deep_ = fmt::format("nesting is deeper than the limit of {}", kMaxDepth);
  ondemand::parser parser_;
  std::vector<JsonValue>& values_;
  size_t offset_ = 0;
};

const JsonValue* JsonValue::Find(std::string_view name) const {
  const JsonValue* found = nullptr;
  for (const JsonValue& member : *this) {
    if (member.key == name) found = &member;
  }
  return found;
}

JsonTree::JsonTree() = default;
JsonTree::~JsonTree() = default;

Status JsonTree::Parse(std::string_view text) {
  text_ = WithoutByteOrderMark(text);
  builder_ = std::make_unique<Builder>(text_, values_);
  const char* problem = builder_->Build();
  return problem == nullptr ? OkStatus() : ErrorAtOffset(builder_->offset(), problem);
}

Status JsonTree::ErrorAt(const JsonValue& value, std::string_view cause) const {
  return ErrorAtOffset(value.offset, cause);
}

Status JsonTree::ErrorAtOffset(size_t offset, std::string_view cause) const {
  return dql::ErrorAt(PlaceAfter(text_.substr(0, offset)), cause);
}

}  // namespace hopgraph::dql
