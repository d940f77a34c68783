#pragma once

#include <cstddef>

namespace gort::detail {

struct G;

/// A FIFO of Gs, linked through the Gs themselves: a G is on one list at most.
class GList {
 public:
  bool empty() const noexcept { return head_ == nullptr; }
  std::size_t size() const noexcept { return size_; }
  G* front() const noexcept { return head_; }

  void pushBack(G& g) noexcept;
  void pushFront(G& g) noexcept;
  /// Null if empty.
  G* popFront() noexcept;
  /// Moves all of `other` to the back.
  void splice(GList& other) noexcept;
  /// Removes `only`, or without it the first held G. Null if there is none.
  G* extract(const G* only) noexcept;

 private:
  G* head_ = nullptr;
  G* tail_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace gort::detail
