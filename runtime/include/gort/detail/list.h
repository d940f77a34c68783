// The runtime's one list. It links items through their own `links`, so it never allocates, and an
// item is on one list at most. Not part of the API.
//
// Not chosen: Boost.Intrusive. A Mutex has one of these, and needs no Boost to be declared.
#pragma once

#include <cstddef>

namespace gort::detail {

template <class T>
struct Links {
  T* next = nullptr;
  T* previous = nullptr;
};

/// A copy shares the items, so only one of the two may be used afterwards.
template <class T>
class List {
 public:
  bool empty() const noexcept { return head_ == nullptr; }
  std::size_t size() const noexcept { return size_; }
  T* front() const noexcept { return head_; }

  /// For an item that is on no other list.
  bool contains(const T& item) const noexcept {
    return item.links.previous != nullptr || head_ == &item;
  }

  /// Null if there is none.
  T* find(auto matches) const noexcept {
    T* item = head_;
    while (item != nullptr && !matches(*item)) item = item->links.next;
    return item;
  }

  void pushBack(T& item) noexcept {
    item.links = {nullptr, tail_};
    (tail_ != nullptr ? tail_->links.next : head_) = &item;
    tail_ = &item;
    ++size_;
  }

  void pushFront(T& item) noexcept {
    item.links = {head_, nullptr};
    (head_ != nullptr ? head_->links.previous : tail_) = &item;
    head_ = &item;
    ++size_;
  }

  void remove(T& item) noexcept {
    const Links<T> links = item.links;
    (links.previous != nullptr ? links.previous->links.next : head_) = links.next;
    (links.next != nullptr ? links.next->links.previous : tail_) = links.previous;
    item.links.previous = nullptr;
    --size_;
  }

  /// Null if empty.
  T* popFront() noexcept {
    T* item = head_;
    if (item != nullptr) remove(*item);
    return item;
  }

  /// Moves all of `other` to the back.
  void splice(List& other) noexcept {
    if (other.empty()) return;
    other.head_->links.previous = tail_;
    (tail_ != nullptr ? tail_->links.next : head_) = other.head_;
    tail_ = other.tail_;
    size_ += other.size_;
    other = {};
  }

 private:
  T* head_ = nullptr;
  T* tail_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace gort::detail
