// Frames one reply after another.
#pragma once

#include "account.h"
#include "burst_clock.h"
#include "carrier.h"
#include "h1/body_reader.h"
#include "h1/cutoff.h"
#include "h1/output.h"
#include "h1/request_parser.h"

namespace gort::http::detail::h1 {

class ReplyWriter final : public ReplySink {
 public:
  ReplyWriter(Output& output, BurstClock& clock, Cutoff& cutoff, const RequestParser& parser,
              BodyReader& body, Account& account) noexcept
      : output_(output),
        clock_(clock),
        cutoff_(cutoff),
        parser_(parser),
        body_(body),
        account_(account) {}

  /// For the reply to that request.
  void start(const Message& message) noexcept;
  /// Whether another request may follow the reply.
  bool keepAlive() const noexcept { return keepAlive_ && !output_.failed(); }

  void invite() override;
  void inform(int status, Fields fields) override;
  std::string_view switchProtocols(Fields fields) override;
  void begin(const ReplyHead& head) override;
  void write(std::string_view part, bool flush) override;
  void writeFile(int file, std::uint64_t offset, std::uint64_t count) override;
  void end(Fields trailers, bool flush) override;
  void cut() noexcept override { keepAlive_ = chunked_ = false, begun_ = true; }
  void flush() override { output_.flush(); }
  void closeConnection() noexcept override { keepAlive_ = false; }
  void hangUp() override;
  void writeBy(Clock::time_point time) noexcept override { output_.writeBy(time); }
  const std::atomic<bool>& watchClient() override;
  Result<> awaitGone(const Deadline& by) override { return output_.awaitPeerGone(by); }
  bool failed() const noexcept override { return output_.failed(); }
  std::uint64_t lost() const noexcept override { return output_.lost(); }

 private:
  bool mustBeLast(const ReplyHead& head) noexcept;
  /// Without its line end.
  void writeStatusLine(int status);
  /// Ends the line before, and the head.
  void writeFields(Fields fields);
  void writeChunkSize(std::uint64_t size);

  Output& output_;
  BurstClock& clock_;
  Cutoff& cutoff_;
  const RequestParser& parser_;
  BodyReader& body_;
  Account& account_;
  bool http10_ = false;
  bool keepAlive_ = false;
  bool invited_ = false;
  bool begun_ = false;
  bool chunked_ = false;
};

}  // namespace gort::http::detail::h1
