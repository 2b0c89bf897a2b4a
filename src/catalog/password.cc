#include "catalog/password.h"

#include <absl/strings/ascii.h>
#include <crypt.h>

#include <algorithm>
#include <array>
#include <memory>

namespace hopgraph {
namespace {

constexpr size_t kMinPasswordBytes = 6;
constexpr size_t kMaxPasswordBytes = 72;  // bcrypt ignores the rest.
constexpr size_t kPasswordHashSize = 60;  // "$2a$10$", the salt and the digest.
constexpr int kPasswordCost = 10;
constexpr int kMaxPasswordCost = 15;

// Empty on failure. `setting` is a hash, or the start of one.
std::string Bcrypt(std::string_view password, const char* setting) {
  if (password.find('\0') != std::string_view::npos) return {};
  const auto data = std::make_unique<crypt_data>();
  const std::string terminated(password.substr(0, kMaxPasswordBytes));
  const char* hash = crypt_rn(terminated.c_str(), setting, data.get(), sizeof(crypt_data));
  return hash != nullptr ? hash : "";
}

}  // namespace

StatusOr<std::string> HashPassword(std::string_view password) {
  if (password.size() < kMinPasswordBytes || password.size() > kMaxPasswordBytes ||
      password.find('\0') != std::string_view::npos) {
    return InvalidArgument("a password must have {} to {} bytes, none of them NUL",
                           kMinPasswordBytes, kMaxPasswordBytes);
  }
  std::array<char, CRYPT_GENSALT_OUTPUT_SIZE> salt{};
  if (crypt_gensalt_rn("$2a$", kPasswordCost, nullptr, 0, salt.data(), salt.size()) != nullptr) {
    if (std::string hash = Bcrypt(password, salt.data()); !hash.empty()) return hash;
  }
  return Internal("this system's libcrypt cannot make a bcrypt hash");
}

bool IsPasswordHash(std::string_view text) {
  const auto is_digit = [](char c) { return absl::ascii_isalnum(c) || c == '.' || c == '/'; };
  return text.size() == kPasswordHashSize &&
         (text.starts_with("$2a$") || text.starts_with("$2b$") || text.starts_with("$2y$")) &&
         absl::ascii_isdigit(text[4]) && absl::ascii_isdigit(text[5]) && text[6] == '$' &&
         std::ranges::all_of(text.substr(7), is_digit);
}

Status CheckPasswordCost(std::string_view hash) {
  const int cost = (hash[4] - '0') * 10 + (hash[5] - '0');
  if (cost <= kMaxPasswordCost) return OkStatus();
  return InvalidArgument("a password hash has the cost {}, above the limit of {}", cost,
                         kMaxPasswordCost);
}

bool PasswordMatches(std::string_view hash, std::string_view password) {
  if (!IsPasswordHash(hash) || !CheckPasswordCost(hash).ok()) return false;
  const std::string computed = Bcrypt(password, std::string(hash).c_str());
  if (computed.size() != hash.size()) return false;
  // Takes the same time wherever the two differ.
  int difference = 0;
  for (size_t i = 0; i < hash.size(); ++i) difference |= computed[i] ^ hash[i];
  return difference == 0;
}

}  // namespace hopgraph
