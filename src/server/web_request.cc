#include "server/web_request.h"

#include <curl/curl.h>

#include <array>

#include "server/limits.h"

namespace hopgraph {
namespace {

// How often a silent transfer looks at its deadline and cancellation.
constexpr int kPollMilliseconds = 50;

template <auto kFree>
struct Freeing {
  void operator()(auto* handle) const { kFree(handle); }
};
using Url = std::unique_ptr<CURLU, Freeing<curl_url_cleanup>>;
using CurlText = std::unique_ptr<char, Freeing<curl_free>>;

std::string PartOf(const Url& url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url.get(), part, &text, flags);
  return text != nullptr ? CurlText(text).get() : "";
}

// The transfer is given the very parse that was checked, so the two cannot disagree on the host.
StatusOr<Url> ParseAllowed(const std::string& text, std::span<const Address> allowed) {
  Url url(curl_url());
  const CURLUcode parsed =
      curl_url_set(url.get(), CURLUPART_URL, text.c_str(), CURLU_NON_SUPPORT_SCHEME);
  const std::string scheme = PartOf(url, CURLUPART_SCHEME);
  if (parsed != CURLUE_OK || (scheme != "http" && scheme != "https")) {
    return PermissionDenied("<{}> is not an http or https URL", text);
  }
  HG_ASSIGN_OR_RETURN(const Address address,
                      ParseAddress(PartOf(url, CURLUPART_HOST) + ":" +
                                   PartOf(url, CURLUPART_PORT, CURLU_DEFAULT_PORT)));
  const uint16_t standard_port = scheme == "http" ? 80 : 443;
  for (const Address& entry : allowed) {
    if (entry.host == address.host && entry.port.value_or(standard_port) == address.port)
      return url;
  }
  return PermissionDenied("{0} is not an allowed host; start hopgraph with --allow-host {0}",
                          address.ToString());
}

// One request. libcurl pushes bytes and parsers pull them, so it runs only while none are waiting.
class Transfer final : public WebDocument {
 public:
  Transfer(RequestContext& context, Url url, const WebRequest& request)
      : context_(context), url_text_(request.url), url_(std::move(url)) {
    headers_.reset(curl_slist_append(nullptr, ("Accept: " + request.accept).c_str()));
    Set(CURLOPT_CURLU, url_.get());
    Set(CURLOPT_HTTPHEADER, headers_.get());
    Set(CURLOPT_USERAGENT, "hopgraph");
    Set(CURLOPT_PROXY, "");
    Set(CURLOPT_NOSIGNAL, 1L);
    Set(CURLOPT_CONNECTTIMEOUT, long{limits::kConnectTime.count()});
    Set(CURLOPT_ERRORBUFFER, error_.data());
    Set(CURLOPT_WRITEFUNCTION, &Transfer::Receive);
    Set(CURLOPT_WRITEDATA, this);
    if (!request.sparql.empty()) {
      const CurlText escaped(curl_easy_escape(easy_.get(), request.sparql.data(),
                                              static_cast<int>(request.sparql.size())));
      form_ = fmt::format("query={}", escaped ? escaped.get() : "");
      Set(CURLOPT_POSTFIELDS, form_.c_str());
    }
    curl_multi_add_handle(multi_.get(), easy_.get());
  }
  ~Transfer() override { curl_multi_remove_handle(multi_.get(), easy_.get()); }

  // Returns once there are bytes of the body, or the reply has ended.
  Status Await() {
    while (taken_ == received_.size() && running_ > 0) {
      HG_RETURN_IF_ERROR(context_.Check());
      received_.clear();
      taken_ = 0;
      if (const CURLMcode code = curl_multi_perform(multi_.get(), &running_); code != CURLM_OK) {
        return Internal("{}", curl_multi_strerror(code));
      }
      int more = 0;
      const CURLMsg* end = curl_multi_info_read(multi_.get(), &more);
      if (end != nullptr && end->data.result != CURLE_OK) {
        return Unavailable("{}",
                           error_[0] != 0 ? error_.data() : curl_easy_strerror(end->data.result));
      }
      if (received_.empty() && running_ > 0) {
        curl_multi_poll(multi_.get(), nullptr, 0, kPollMilliseconds, nullptr);
      }
    }
    return OkStatus();
  }

  long code() const {
    long code = 0;
    curl_easy_getinfo(easy_.get(), CURLINFO_RESPONSE_CODE, &code);
    return code;
  }
  std::string_view redirect() const { return TextInfo(CURLINFO_REDIRECT_URL); }
  bool running() const { return running_ > 0; }
  void DropReceived() { taken_ = received_.size(); }

  const std::string& url() const override { return url_text_; }
  std::string_view content_type() const override { return TextInfo(CURLINFO_CONTENT_TYPE); }

  StatusOr<size_t> Read(std::span<char> buffer) override {
    HG_RETURN_IF_ERROR(Await());
    const size_t size = received_.copy(buffer.data(), buffer.size(), taken_);
    taken_ += size;
    return size;
  }

 private:
  static size_t Receive(char* bytes, size_t /*one*/, size_t size, void* self) {
    static_cast<Transfer*>(self)->received_.append(bytes, size);
    return size;
  }
  void Set(CURLoption option, auto value) { curl_easy_setopt(easy_.get(), option, value); }
  std::string_view TextInfo(CURLINFO info) const {
    const char* text = nullptr;
    curl_easy_getinfo(easy_.get(), info, &text);
    return text != nullptr ? text : "";
  }

  RequestContext& context_;
  const std::string url_text_;
  const Url url_;
  std::unique_ptr<curl_slist, Freeing<curl_slist_free_all>> headers_;
  std::string form_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::string received_;
  size_t taken_ = 0;
  int running_ = 1;
  const std::unique_ptr<CURLM, Freeing<curl_multi_cleanup>> multi_{curl_multi_init()};
  const std::unique_ptr<CURL, Freeing<curl_easy_cleanup>> easy_{curl_easy_init()};
};

// libcurl names a redirect's target only once the reply has ended.
StatusOr<std::string> TargetOfRedirect(Transfer& transfer) {
  constexpr int kMostPieces = 64;
  for (int pieces = 0; transfer.running() && pieces < kMostPieces; ++pieces) {
    transfer.DropReceived();
    HG_RETURN_IF_ERROR(transfer.Await());
  }
  if (transfer.redirect().empty()) return Unavailable("HTTP {} led nowhere", transfer.code());
  return std::string(transfer.redirect());
}

}  // namespace

StatusOr<std::unique_ptr<WebDocument>> OpenWebDocument(RequestContext& context,
                                                       std::span<const Address> allowed,
                                                       WebRequest request) {
  for (int redirects = 0; redirects <= limits::kRedirects; ++redirects) {
    HG_ASSIGN_OR_RETURN(Url url, ParseAllowed(request.url, allowed));
    static const CURLcode initialized = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (initialized != CURLE_OK) return Internal("{}", curl_easy_strerror(initialized));
    auto transfer = std::make_unique<Transfer>(context, std::move(url), request);
    HG_RETURN_IF_ERROR(transfer->Await());
    const long code = transfer->code();
    if (code / 100 == 2) return transfer;
    if (code / 100 != 3) return Unavailable("the server answered HTTP {}", code);
    HG_ASSIGN_OR_RETURN(request.url, TargetOfRedirect(*transfer));
    constexpr long kSeeOther = 303;
    if (code == kSeeOther) request.sparql.clear();
  }
  return Unavailable("more than {} redirects", limits::kRedirects);
}

}  // namespace hopgraph
