// The optional members of a vertex program. Not for programs to use.
#pragma once

#include "hopgraph/worker.h"

namespace hopgraph::analytics::detail {

inline constexpr size_t kCacheLine = 64;

template <class Program>
concept Combines = requires { &Program::Combine; };

template <class Program>
concept ChangesEdges = requires { requires Program::kChangesEdges; };

template <class Program>
Direction DirectionOf(const Program& program) {
  if constexpr (requires { program.direction; }) return program.direction;
  return Direction::kOut;
}

template <class Program>
typename Program::Message AlongEdge(const typename Program::Message& message, double weight) {
  if constexpr (requires { &Program::AlongEdge; }) return Program::AlongEdge(message, weight);
  return message;
}

template <class T>
void MoveItems(Vector<T>& from, Vector<T>& to) {
  if (to.empty()) return from.swap(to);
  to.insert(to.end(), from.begin(), from.end());
  from.clear();
}

}  // namespace hopgraph::analytics::detail
