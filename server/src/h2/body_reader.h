// A request's body, from its stream. The client may send more only as the handler takes it.
#pragma once

#include <gort/internal/memory_budget.h>

#include "body_fault.h"
#include "carrier.h"
#include "h2/runner.h"
#include "patience.h"

namespace gort::http::detail::h2 {

class BodyReader final : public BodySource {
 public:
  BodyReader(Turn& turn, const Head& head) noexcept
      : turn_(turn),
        stream_(turn.stream),
        length_(head.message().length),
        awaitsInvitation_(head.expectsContinue() && length_ != 0U),
        window_(turn.link.server.memory),
        memory_(turn.link.server.memory) {}

  void noteInvited() noexcept { awaitsInvitation_ = false; }

  void limit(std::size_t bytes) noexcept override;
  void expectWhole() noexcept override;
  void allowPauses() noexcept override { patience_.lift(); }
  bool arrived() const noexcept override { return stream_.arrived; }
  bool awaitsInvitation() const noexcept override { return awaitsInvitation_ && !arrived(); }
  const Refusal* refusal() const noexcept override { return fault_.refusal(); }
  Result<std::size_t> read(std::span<char> into, const Deadline& by) noexcept override;
  Result<std::string_view> readAll(const Deadline& by) noexcept override;
  std::span<const Header> trailers() const noexcept override;

 private:
  bool hasNews() const noexcept;
  void widen() noexcept;
  /// Returns with bytes to take, or at the end. Fails: as read().
  Result<> await(std::unique_lock<Mutex>& held, const Deadline& by) noexcept;
  void explainLoss() noexcept;
  void refuseOverLimit() noexcept;
  void finish() noexcept;

  Turn& turn_;
  Stream& stream_;
  const std::optional<std::uint64_t> length_;
  std::atomic<bool> awaitsInvitation_;
  std::atomic<bool> finished_{false};  // publishes trailers_
  bool mayWiden_ = true;
  bool wantsWhole_ = false;
  std::uint64_t limit_ = kLargestLimit;
  std::uint64_t taken_ = 0;
  std::uint64_t receivedByAll_ = 0;
  Patience patience_;
  BodyFault fault_;
  Reservation window_;
  Reservation memory_;  // outlives the buffers
  Buffer<char, 16> whole_;
  Buffer<Header, 4> trailers_;
};

}  // namespace gort::http::detail::h2
