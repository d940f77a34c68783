// The routes that take a body piece by piece, and so have no limit on its size.
#include <gort/internal/memory_budget.h>

#include <memory>
#include <utility>

#include "handlers.h"
#include "json.h"
#include "reply.h"

namespace gort::handlers {
namespace {

// Hands each piece to `take`, until that returns false. A failed read throws, and the server then
// tells the client the cause.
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

}  // namespace

void upload(const http::Request& request, http::Response& response) {
  std::uint64_t received = 0;
  forEachPiece(request, [&](std::string_view piece) { return received += piece.size(), true; });
  response.header("Content-Type", "application/json")
      .send(toJson({{"bytes_received", received}}, JsonLayout::kIndented));
}

void echoEachPiece(const http::Request& request, http::Response& response) {
  const std::string_view type = request.header("Content-Type").value_or("");
  sandbox(response).header("Content-Type", type.empty() ? "application/octet-stream" : type);
  // A client may wait for the head before it sends anything.
  if (!response.write({})) return;
  forEachPiece(request, [&](std::string_view piece) { return response.write(piece); });
  for (const auto& [name, value] : request.trailers()) {
    try {
      response.trailer(name, value);
    } catch (const std::invalid_argument&) {  // one of the server's own, such as Date
    }
  }
}

}  // namespace gort::handlers
