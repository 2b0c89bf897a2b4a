#include "formats/utf16.h"

#include <iconv.h>

#include <cerrno>
#include <cstdint>
#include <string>
#include <utility>

namespace hopgraph {
namespace {

class Utf16Source final : public ByteSource {
 public:
  explicit Utf16Source(ByteSource& source) : source_(source) {}
  Utf16Source(const Utf16Source&) = delete;
  Utf16Source& operator=(const Utf16Source&) = delete;
  ~Utf16Source() override {
    if (converter_ != nullptr) iconv_close(converter_);
  }

  StatusOr<size_t> Read(std::span<char> buffer) override {
    if (!std::exchange(started_, true)) HG_RETURN_IF_ERROR(Start());
    while (pending_.empty()) {
      if (converter_ == nullptr && !ended_) return source_.Read(buffer);
      if (ended_) return 0;
      HG_RETURN_IF_ERROR(ConvertMore());
    }
    const size_t size = pending_.copy(buffer.data(), buffer.size());
    pending_.remove_prefix(size);
    return size;
  }

 private:
  static constexpr size_t kMarkBytes = 2;
  static constexpr size_t kStepBytes = 64 << 10;

  Status Start() {
    while (raw_.size() < kMarkBytes && !ended_) HG_RETURN_IF_ERROR(ReadRaw(1));
    if (raw_ != "\xff\xfe" && raw_ != "\xfe\xff") {
      pending_ = raw_;
      return OkStatus();
    }
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<intptr_t>(converter) == -1) {
      return InvalidArgument("this system cannot convert UTF-16; save the file as UTF-8");
    }
    converter_ = converter;
    return OkStatus();
  }

  Status ReadRaw(size_t most) {
    const size_t kept = raw_.size();
    raw_.resize(kept + most);
    HG_ASSIGN_OR_RETURN(const size_t added, source_.Read(std::span(raw_).subspan(kept)));
    raw_.resize(kept + added);
    ended_ = added == 0;
    return OkStatus();
  }

  // Leaves in raw_ the start of a character whose rest is yet to be read.
  Status ConvertMore() {
    HG_RETURN_IF_ERROR(ReadRaw(kStepBytes));
    converted_.resize(2 * raw_.size());
    char* in = raw_.data();
    size_t left = raw_.size();
    char* out = converted_.data();
    size_t room = converted_.size();
    if (iconv(converter_, &in, &left, &out, &room) == SIZE_MAX && (errno != EINVAL || ended_)) {
      return InvalidArgument("the text starts as UTF-16, but is damaged or cut short further on");
    }
    raw_.erase(0, raw_.size() - left);
    pending_ = {converted_.data(), converted_.size() - room};
    return OkStatus();
  }

  ByteSource& source_;
  iconv_t converter_ = nullptr;
  std::string raw_;
  std::string converted_;
  std::string_view pending_;
  bool started_ = false;
  bool ended_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> DecodeUtf16(ByteSource& source) {
  return std::make_unique<Utf16Source>(source);
}

}  // namespace hopgraph
