// A reply, as the frames of its stream.
//
// A stream has no buffer for it. The handler's bytes go straight into the connection's output, and
// it waits while that is full or the client's window is.
#pragma once

#include "carrier.h"
#include "h2/body_reader.h"
#include "h2/runner.h"

namespace gort::http::detail::h2 {

class ReplyWriter final : public ReplySink {
 public:
  ReplyWriter(Turn& turn, BodyReader& body) noexcept
      : turn_(turn), link_(turn.link), stream_(turn.stream), body_(body) {}

  void invite() override;
  void inform(int status, Fields fields) override;
  /// No request over HTTP/2 offers that.
  std::string_view switchProtocols(Fields) override { return cut(), ""; }
  void begin(const ReplyHead& head) override;
  void write(std::string_view part, bool flush) override;
  void writeFile(int file, std::uint64_t offset, std::uint64_t count) override;
  void end(Fields trailers, bool flush) override;
  void cut() noexcept override;
  void flush() override;
  void closeConnection() noexcept override;
  void hangUp() override;
  void writeBy(Clock::time_point time) noexcept override { by_ = time; }
  const std::atomic<bool>& watchClient() override { return flush(), stream_.gone; }
  Result<> awaitGone(const Deadline& by) override;
  bool failed() const noexcept override { return !replied_ && stream_.gone; }
  std::uint64_t lost() const noexcept override { return lost_; }

 private:
  /// Returns when what the stream has to send is packed, or never will be. Lets go of the lock.
  void pack(std::unique_lock<Mutex>& held);
  bool awaitRoom(std::unique_lock<Mutex>& held, auto done);

  Turn& turn_;
  Link& link_;
  Stream& stream_;
  BodyReader& body_;
  Clock::time_point by_ = Clock::time_point::max();
  std::optional<std::uint64_t> owed_;
  std::uint64_t lost_ = 0;
  bool replied_ = false;
};

}  // namespace gort::http::detail::h2
