#include "access/signer.h"

#include <absl/strings/escaping.h>
#include <jwt.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include <cstdlib>

namespace hopgraph {
namespace {

using Jwt = std::unique_ptr<jwt_t, decltype(&jwt_free)>;

// Bounds what a stranger can make the JSON parser read.
constexpr size_t kMostTokenBytes = 1024;

unsigned char* AsBytes(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

const char* NameOfUse(Token::Use use) { return use == Token::Use::kAccess ? "access" : "refresh"; }

std::string TextClaim(const Jwt& jwt, const char* name) {
  const char* value = jwt_get_grant(jwt.get(), name);
  return value != nullptr ? value : "";
}

}  // namespace

std::string Sha256(std::string_view bytes) {
  // Finding the algorithm costs more than a short digest.
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  HG_CHECK(EVP_Digest(bytes.data(), bytes.size(), AsBytes(digest), nullptr, algorithm, nullptr));
  return digest;
}

StatusOr<std::string> Signer::Write(const Token& token) const {
  jwt_t* made = nullptr;
  if (jwt_new(&made) != 0) return Internal("cannot make a token");
  const Jwt jwt(made, jwt_free);
  const bool filled =
      jwt_add_grant(made, "userid", token.identity.user.c_str()) == 0 &&
      jwt_add_grant_int(made, "namespace", token.identity.space) == 0 &&
      jwt_add_grant(made, "stamp", token.identity.stamp.c_str()) == 0 &&
      jwt_add_grant(made, "use", NameOfUse(token.use)) == 0 &&
      jwt_add_grant_int(made, "exp", token.expiry.time_since_epoch().count()) == 0 &&
      jwt_set_alg(made, JWT_ALG_HS256, key(), key_size()) == 0;
  const std::unique_ptr<char, decltype(&std::free)> text(filled ? jwt_encode_str(made) : nullptr,
                                                         std::free);
  if (!text) return Internal("cannot make a token");
  return std::string(text.get());
}

StatusOr<Token> Signer::Read(std::string_view text) const {
  jwt_t* decoded = nullptr;
  const bool intact = text.size() <= kMostTokenBytes && text.find('\0') == text.npos &&
                      jwt_decode(&decoded, std::string(text).c_str(), key(), key_size()) == 0;
  const Jwt jwt(intact ? decoded : nullptr, jwt_free);
  if (!jwt || jwt_get_alg(decoded) != JWT_ALG_HS256) {
    return Unauthenticated("the token is not one that this server has given out");
  }
  return Token{{static_cast<Namespace>(jwt_get_grant_int(decoded, "namespace")),
                TextClaim(jwt, "userid"), TextClaim(jwt, "stamp")},
               TextClaim(jwt, "use") == NameOfUse(Token::Use::kAccess) ? Token::Use::kAccess
                                                                       : Token::Use::kRefresh,
               std::chrono::sys_seconds(std::chrono::seconds(jwt_get_grant_int(decoded, "exp")))};
}

std::string Signer::Sign(std::string_view message) const {
  std::string input = std::string(1, '\0').append(message);  // No token holds a NUL.
  std::string signature(SHA256_DIGEST_LENGTH, '\0');
  HG_CHECK(HMAC(EVP_sha256(), key(), key_size(), AsBytes(input), input.size(), AsBytes(signature),
                nullptr) != nullptr);
  return absl::BytesToHexString(signature.substr(0, 16));
}

bool Signer::Verify(std::string_view message, std::string_view signature) const {
  const std::string expected = Sign(message);
  return signature.size() == expected.size() &&
         CRYPTO_memcmp(signature.data(), expected.data(), expected.size()) == 0;
}

}  // namespace hopgraph
