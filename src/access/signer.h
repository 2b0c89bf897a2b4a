// Everything that is signed with the access key. Servers that share the key honour each other's.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "access/accounts.h"

namespace hopgraph {

// 32 bytes.
std::string Sha256(std::string_view bytes);

struct Token {
  enum class Use : uint8_t { kAccess, kRefresh };

  Identity identity;
  Use use = Use::kAccess;
  std::chrono::sys_seconds expiry;
};

class Signer {
 public:
  static constexpr size_t kLeastKeyBytes = 32;

  explicit Signer(std::string key) : key_(std::move(key)) {}

  // A JSON Web Token under HS256.
  StatusOr<std::string> Write(const Token& token) const;
  // Fails with Unauthenticated unless Write made it under this key. It may have expired.
  StatusOr<Token> Read(std::string_view text) const;

  // In hexadecimal. Never the signature of a token.
  std::string Sign(std::string_view message) const;
  bool Verify(std::string_view message, std::string_view signature) const;

 private:
  const unsigned char* key() const { return reinterpret_cast<const unsigned char*>(key_.data()); }
  int key_size() const { return static_cast<int>(key_.size()); }

  const std::string key_;
};

}  // namespace hopgraph
