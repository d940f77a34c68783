// For the routes that take a body piece by piece, and so have no limit on its size.
#pragma once

#include <gort/http.h>
#include <gort/internal/memory_budget.h>

#include <memory>
#include <utility>

namespace gort::handlers {

/// Hands each piece to `take`, until that returns false. A failed read throws, and the server then
/// tells the client the cause.
void forEachPiece(const http::Request& request, auto take) {
  constexpr std::size_t kLargePiece = std::size_t{256} << 10;
  char small[16 << 10];
  std::span<char> piece = small;
  http::detail::Reservation memory(request);
  std::unique_ptr<char[]> large;
  bool mayGrow = true;
  while (const std::size_t size = request.read(piece).value()) {
    if (!take(std::string_view(piece.data(), size))) return;
    beginJob();  // as after a WebSocket's message
    if (size < piece.size() / 2 || !std::exchange(mayGrow, false)) continue;
    try {
      memory.raiseTo(kLargePiece);
      large = std::make_unique_for_overwrite<char[]>(kLargePiece);
      piece = {large.get(), kLargePiece};
    } catch (const http::Error&) {  // the budget has no room, and small pieces will do
    }
  }
}

}  // namespace gort::handlers
