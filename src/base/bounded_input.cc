#include "base/bounded_input.h"

#include <array>

namespace hopgraph {

StatusOr<size_t> BoundedSource::Read(std::span<char> buffer) {
  HG_ASSIGN_OR_RETURN(const size_t size, source_.Read(buffer));
  if (size > left_) return too_large_;
  left_ -= size;
  return size;
}

StatusOr<std::string> ReadAll(ByteSource& source, Reservation& reservation) {
  std::string bytes;
  std::array<char, size_t{32} << 10> piece;
  while (true) {
    HG_ASSIGN_OR_RETURN(const size_t size, source.Read(piece));
    if (size == 0) return bytes;
    HG_RETURN_IF_ERROR(reservation.Grow(size));
    bytes.append(piece.data(), size);
  }
}

}  // namespace hopgraph
