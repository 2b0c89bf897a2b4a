#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <initializer_list>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

namespace hopgraph {

// A vector of plain values that leaves new elements uninitialised, so that a kernel can size its
// output and then fill it without paying for zeros.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  Buffer() = default;
  explicit Buffer(size_t size) { resize(size); }
  Buffer(size_t size, T value) { assign(size, value); }
  Buffer(std::initializer_list<T> values) { append({values.begin(), values.size()}); }
  Buffer(const Buffer& other) { append(other); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer() { std::allocator<T>().deallocate(data_, capacity_); }

  size_t size() const { return size_; }
  size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](size_t i) { return data_[i]; }
  const T& operator[](size_t i) const { return data_[i]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  void clear() { size_ = 0; }
  void reserve(size_t capacity) {
    if (capacity > capacity_) Reallocate(capacity);
  }
  void resize(size_t size) {
    if (size > capacity_) [[unlikely]] {
      Reallocate(std::max({size, 2 * capacity_, size_t{4}}));
    }
    size_ = size;
  }
  // Adds `count` uninitialised elements and returns the first.
  T* extend(size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(T value) { *extend(1) = value; }
  // `values` must not lie in this buffer.
  void append(std::span<const T> values) {
    std::copy_n(values.data(), values.size(), extend(values.size()));
  }
  void assign(size_t size, T value) {
    clear();
    std::fill_n(extend(size), size, value);
  }
  void swap(Buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }
  friend bool operator==(const Buffer& a, const Buffer& b) { return std::ranges::equal(a, b); }

 private:
  [[gnu::noinline]] void Reallocate(size_t capacity) {
    T* grown = std::allocator<T>().allocate(capacity);
    std::copy_n(data_, size_, grown);
    std::allocator<T>().deallocate(data_, capacity_);
    data_ = grown;
    capacity_ = capacity;
  }

  T* data_ = nullptr;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace hopgraph
