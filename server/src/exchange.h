// One request and its reply, whatever protocol carries them: the route, the middleware, the body,
// errors, the timeout and the log. Request and Response are its two faces.
//
// The middleware runs once the head is in. The body is asked for only when somebody wants it, so a
// refusal goes out in place of the invitation to send it.
#pragma once

#include <gort/http.h>

#include <atomic>
#include <memory>
#include <optional>
#include <typeinfo>

#include "account.h"
#include "cancellation.h"
#include "carrier.h"
#include "reply.h"
#include "server_state.h"
#include "transport.h"

namespace gort::http::detail {

/// What a connection lends to each of its exchanges.
struct Carrier {
  ServerState& server;
  Transport& transport;
  Roster::Entry& entry;
  BodySource& source;
  ReplySink& sink;
  Account& account;
  /// Other exchanges go on beside this one, so its failures do not end the connection. Otherwise
  /// the client cannot be watched while the body is being read.
  bool multiplexed = false;
};

class Exchange {
 public:
  Exchange(const Carrier& carrier, const Message& message, RequestId id) noexcept
      : carrier_(carrier),
        message_(message),
        id_(id),
        reply_(carrier.sink, message.method == "HEAD") {}
  ~Exchange();
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  /// Returns whether nothing has waited since `readAt`; the reply may then still be in the sink's
  /// buffer. Waits.
  bool serve(Clock::time_point readAt);
  /// In place of serve(), for a head that is at fault. Without `hook`, none of the user's code runs
  /// before the reply has left. Waits.
  void refuse(const Refusal& refusal, bool hook = true);

  /// What a middleware's `next` does: the rest of them from `index` on, and then the handler.
  static void proceed(std::size_t index, const Request& request, Response& response);

  // For Request and Response.

  const Message& message() const noexcept { return message_; }
  Clock::time_point readAt() const noexcept { return readAt_; }
  const Carrier& carrier() const noexcept { return carrier_; }
  /// Null if the head was refused.
  const Route* route() const noexcept { return route_; }
  std::string_view pattern() const noexcept {
    if (route_ == nullptr) return "";
    return route_->pattern.path.empty() ? times_->pattern() : route_->pattern.path;
  }

  std::string_view body() { return body_ ? *body_ : loadBody(); }
  std::size_t bodyInMemory() const noexcept { return body_ ? body_->size() : 0; }
  Result<std::size_t> read(std::span<char> into, const Deadline& by);
  std::span<const Header> trailers() const noexcept;
  /// Before the reply begins, and without a hold() on it: that may last as long as the client waits
  /// for a reader here. Waits.
  void settleInvitation(bool invite) {
    if (awaitsInvitation_) settleInvitationOnce(invite);
  }

  std::stop_token stopToken();
  /// For a server on plain threads, where no netpoller sets a watch's flag.
  void watchClientIfThreaded();
  bool sleep(const Deadline& until);
  void noteWrite(bool failed) noexcept;
  Stream upgrade(std::string_view protocol);

  void attach(const std::type_info& type, std::shared_ptr<void> value);
  void* find(const std::type_info& type) const noexcept;

 private:
  struct Value {
    const std::type_info& type;
    std::shared_ptr<void> value;
    Value* older;
  };

  enum class Keep : bool { kMiddlewaresFields, kAllFields };

  void prepare();
  void callHandler(const Request& request, Response& response);
  void answerException();
  void answerFailure(std::string_view what);
  void abandon();
  void answerBodyFault();
  void answer(Reply& reply, int status, std::string_view text, Keep keep, bool hook = true);
  void report(const Refusal& refusal) const;
  void expire() noexcept;
  void logAccess(bool refused);

  std::string_view loadBody();
  void settleInvitationOnce(bool invite);
  void noteBodyEnd(bool failed) noexcept;
  [[noreturn]] void throwBodyFault();
  Cancellation& cancellation();
  void watchClient();
  bool mayWatch() const noexcept { return carrier_.multiplexed || readerIsDone_; }

  const Carrier& carrier_;
  const Message& message_;
  const RequestId id_;
  const Route* route_ = nullptr;
  RouteTimes* times_ = nullptr;
  Clock::time_point readAt_;
  Clock::time_point since_;
  std::size_t maxBody_ = 0;
  bool awaitsInvitation_ = false;
  bool timed_ = false;

  // The reader's.
  std::optional<std::string_view> body_;
  std::uint64_t bytesRead_ = 0;
  bool reading_ = false;

  // [read-or-watch] Whoever sets the second of these two starts the watch.
  std::atomic<bool> readerIsDone_{false};
  std::atomic<bool> wantsWatch_{false};
  std::atomic<bool> bodyFailed_{false};
  std::atomic<bool> expired_{false};
  std::atomic<Value*> newestValue_{nullptr};
  Once invitation_;
  Reply reply_;
  std::unique_ptr<Access> timedOut_;  // the reply that has overtaken the handler's
  std::optional<Cancellation> cancellation_;
};

/// Calls `wait` with a deadline that `stop` ends too.
template <class Wait>
auto withStop(const Deadline& by, const std::stop_token& stop, Wait wait) {
  if (!by.stopToken().stop_possible()) return wait(Deadline(by.at(), stop));
  std::stop_source either;
  const auto pass = [&either] { either.request_stop(); };
  const std::stop_callback first(by.stopToken(), pass), second(stop, pass);
  return wait(Deadline(by.at(), either.get_token()));
}

}  // namespace gort::http::detail
