#include "server/dgraph_binary.h"

#include <absl/time/time.h>
#include <fmt/format.h>

#include <cstring>
#include <iterator>
#include <vector>

#include "base/bytes.h"
#include "index/vector.h"

namespace hopgraph {
namespace {

class WellKnownBinary {
 public:
  explicit WellKnownBinary(std::string_view bytes) : in_(bytes) {}

  StatusOr<std::string> ToGeoJson() && {
    constexpr std::string_view kNames[] = {"Point",      "LineString",      "Polygon",
                                           "MultiPoint", "MultiLineString", "MultiPolygon"};
    const uint64_t type = Header();
    if (type < 1 || type > std::size(kNames)) {
      return InvalidArgument("the geometry has the unsupported type {}", type);
    }
    out_ = fmt::format(R"({{"type":"{}","coordinates":)", kNames[type - 1]);
    if (type <= kSimpleTypes) {
      Coordinates(type - 1);
    } else {
      List([&] {
        if (Header() != type - kSimpleTypes) in_.Fail();
        Coordinates(type - kSimpleTypes - 1);
      });
    }
    if (!in_.ok() || !in_.rest().empty())
      return InvalidArgument("the geometry is not well-known binary");
    return std::move(out_ += '}');
  }

 private:
  static constexpr uint64_t kSimpleTypes = 3;

  uint64_t Number(int width) {
    const uint64_t value = in_.BigEndian(width);
    return little_endian_ ? __builtin_bswap64(value) >> (64 - 8 * width) : value;
  }

  // Returns the type.
  uint64_t Header() {
    little_endian_ = in_.Byte() != 0;
    return Number(4);
  }

  template <class Item>
  void List(Item item) {
    out_ += '[';
    for (uint64_t i = 0, count = Number(4); i < count && in_.ok(); ++i) {
      if (i > 0) out_ += ',';
      item();
    }
    out_ += ']';
  }

  // Positions within `depth` levels of lists.
  void Coordinates(uint64_t depth) {
    if (depth > 0) return List([&] { Coordinates(depth - 1); });
    const auto x = std::bit_cast<double>(Number(8));
    const auto y = std::bit_cast<double>(Number(8));
    fmt::format_to(std::back_inserter(out_), "[{},{}]", x, y);
  }

  ByteReader in_;
  bool little_endian_ = false;
  std::string out_;
};

}  // namespace

StatusOr<std::string> DecodeGoTime(std::string_view bytes) {
  constexpr int64_t kSecondsFromYear1To1970 = 62'135'596'800;
  constexpr int16_t kUtc = -1;
  ByteReader in(bytes);
  const uint8_t version = in.Byte();
  const absl::Time time = absl::FromUnixSeconds(static_cast<int64_t>(in.BigEndian(8))) -
                          absl::Seconds(kSecondsFromYear1To1970);
  const uint64_t nanoseconds = in.BigEndian(4);
  const auto minutes_east = static_cast<int16_t>(in.BigEndian(2));
  if (version == 2) in.Byte();  // The zone's odd seconds, which RFC 3339 cannot hold.
  if (!in.ok() || !in.rest().empty() || version < 1 || version > 2) {
    return InvalidArgument("the time is not in the form of Go's Time.MarshalBinary");
  }
  return absl::FormatTime("%E4Y-%m-%dT%H:%M:%E*S%Ez", time + absl::Nanoseconds(nanoseconds),
                          absl::FixedTimeZone(minutes_east == kUtc ? 0 : 60 * minutes_east));
}

StatusOr<std::string> DecodeWellKnownBinary(std::string_view bytes) {
  return WellKnownBinary(bytes).ToGeoJson();
}

StatusOr<std::string> DecodeFloats(std::string_view bytes) {
  if (bytes.size() % sizeof(float) != 0) {
    return InvalidArgument("a vector has 4 bytes for each number, and this one has {}",
                           bytes.size());
  }
  std::vector<float> vector(bytes.size() / sizeof(float));
  if (!bytes.empty()) std::memcpy(vector.data(), bytes.data(), bytes.size());
  return FormatVector(vector);
}

}  // namespace hopgraph
