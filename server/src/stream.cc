#include <gort/http.h>

#include "transport.h"

namespace gort::http {

Result<std::size_t> Stream::read(std::span<char> into, const Deadline& by) {
  if (unread_.empty() || into.empty()) return transport_.read(into, by);
  const std::size_t size = unread_.copy(into.data(), into.size());
  unread_.remove_prefix(size);
  return size;
}

Result<> Stream::write(std::string_view bytes, const Deadline& by) {
  return transport_.write(bytes, by);
}

}  // namespace gort::http
