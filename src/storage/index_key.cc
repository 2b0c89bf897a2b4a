#include "storage/index_key.h"

#include <absl/strings/ascii.h>
#include <openssl/evp.h>

#include <array>
#include <memory>
#include <string>

#include "base/bytes.h"
#include "base/status.h"

namespace hopgraph {

Term IndexKey(Term object, TextArena& arena) {
  if (!NeedsDigest(object)) return object;
  constexpr size_t kDigestBytes = 20;
  // Fetched once, since OpenSSL would otherwise look the algorithm up under a lock on every call.
  static const EVP_MD* const sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  thread_local const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> context(
      EVP_MD_CTX_new(), EVP_MD_CTX_free);

  std::string annotation(object.text().annotation());
  if (object.kind == Kind::kLangString) absl::AsciiStrToLower(&annotation);
  std::string header(1, static_cast<char>(object.kind));
  PutSized(header, annotation);
  const std::string_view value = object.text().value();
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest = {};
  HG_CHECK(EVP_DigestInit_ex(context.get(), sha256, nullptr) == 1 &&
           EVP_DigestUpdate(context.get(), header.data(), header.size()) == 1 &&
           EVP_DigestUpdate(context.get(), value.data(), value.size()) == 1 &&
           EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) == 1);
  return arena.Make(Kind::kDigest, {reinterpret_cast<const char*>(digest.data()), kDigestBytes});
}

}  // namespace hopgraph
