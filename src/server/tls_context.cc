#include "server/tls_context.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <vector>

namespace hopgraph {
namespace {

using Certificate = std::unique_ptr<X509, decltype(&X509_free)>;

std::unique_ptr<BIO, decltype(&BIO_free)> OpenPem(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), BIO_free};
}

// Or OpenSSL would ask the terminal for the pass phrase of an encrypted key.
int NoPassPhrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return 0; }

StatusOr<std::vector<Certificate>> ReadCertificates(const std::string& pem, std::string_view what) {
  const auto in = OpenPem(pem);
  std::vector<Certificate> certificates;
  while (X509* next = PEM_read_bio_X509(in.get(), nullptr, NoPassPhrase, nullptr)) {
    certificates.emplace_back(next, X509_free);
  }
  ERR_clear_error();
  if (certificates.empty()) return InvalidArgument("{} holds no certificate in PEM", what);
  return certificates;
}

Status UseIdentity(const Tls& tls, SSL_CTX* context) {
  HG_ASSIGN_OR_RETURN(const auto chain, ReadCertificates(tls.certificate, "the certificate file"));
  bool usable = SSL_CTX_use_certificate(context, chain[0].get()) == 1;
  for (size_t i = 1; i < chain.size(); ++i) {
    usable = usable && SSL_CTX_add1_chain_cert(context, chain[i].get()) == 1;
  }
  if (!usable) return InvalidArgument("the certificate's key or signature is too weak");
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(
      PEM_read_bio_PrivateKey(OpenPem(tls.key).get(), nullptr, NoPassPhrase, nullptr),
      EVP_PKEY_free);
  if (!key) return InvalidArgument("the key file holds no unencrypted private key in PEM");
  if (SSL_CTX_use_PrivateKey(context, key.get()) != 1 || SSL_CTX_check_private_key(context) != 1) {
    return InvalidArgument("the key is not that of the certificate");
  }
  return OkStatus();
}

Status RequireClientsOf(const std::string& authority, SSL_CTX* context) {
  HG_ASSIGN_OR_RETURN(const auto roots, ReadCertificates(authority, "the authority's file"));
  for (const Certificate& root : roots) {
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context), root.get());
    SSL_CTX_add_client_CA(context, root.get());
  }
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // Without this, resuming a verified session is a fatal error.
  constexpr unsigned char kSessionContext[] = "hopgraph";
  SSL_CTX_set_session_id_context(context, kSessionContext, sizeof kSessionContext);
  return OkStatus();
}

}  // namespace

StatusOr<TlsContext> MakeTlsContext(const Tls& tls) {
  const TlsContext context(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  if (!context) return Internal("OpenSSL cannot make a context");
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_CTX_set_read_ahead(context.get(), 1);
  if (!tls.certificate.empty()) HG_RETURN_IF_ERROR(UseIdentity(tls, context.get()));
  if (!tls.authority.empty()) HG_RETURN_IF_ERROR(RequireClientsOf(tls.authority, context.get()));
  return context;
}

}  // namespace hopgraph
