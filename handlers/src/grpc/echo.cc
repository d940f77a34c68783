// gort.echo.v1.Echo.
#include <map>

#include "../encoding.h"
#include "../handlers.h"
#include "../params.h"
#include "services.h"

namespace gort::handlers::grpc {
namespace {

constexpr std::uint32_t kUsualReplies = 10;
constexpr std::uint32_t kMostReplies = 1'000'000;

using Milliseconds = std::chrono::duration<double, std::milli>;

[[noreturn]] void refuseField(const char* name, std::uint64_t most) {
  throw Status{Code::kInvalidArgument, name + (" must be from 0 to " + std::to_string(most))};
}

/// What one message asks for.
class Order {
 public:
  explicit Order(Fields message)
      : message_(message), cpu_(timeIn("cpu_ms")), delay_(timeIn("delay_ms")) {
    constexpr auto kLast = static_cast<std::uint32_t>(Code::kLast);
    if (message.count("status") > kLast) refuseField("status", kLast);
  }

  void takeTime(Call& call, const Context& context) const {
    if (cpu_.count() > 0) {
      const Admission::Place place = context.computing.enter();
      call.compute([this](const std::atomic<bool>& stop) { computeFor(cpu_.count(), stop); });
    }
    if (delay_.count() > 0) call.sleep(delay_);
  }

  void endIfAsked() const {
    if (const std::uint32_t code = message_.count("status"); code != 0) {
      throw Status{static_cast<Code>(code), message_.text("status_message")};
    }
  }

  void copyTo(Fields reply) const {
    for (const char* name : {"message", "payload"}) reply.set(name, message_.text(name));
  }

 private:
  Milliseconds timeIn(const char* name) const {
    const Milliseconds time(message_.real(name));
    if (time.count() >= 0 && time.count() <= Milliseconds(kLongestWait).count()) return time;
    refuseField(name, std::chrono::milliseconds(kLongestWait).count());
  }

  Fields message_;
  Milliseconds cpu_;
  Milliseconds delay_;
};

void describeCall(Fields reply, const http::Request& request, const Site& site) {
  reply.set("hostname", textOrDataUrl(site.hostname));
  reply.set("name", textOrDataUrl(site.name));
  reply.set("peer", textOrDataUrl(request.peer().toString()));
  std::map<std::string_view, std::string> metadata;
  for (const auto& [name, value] : request.headers()) {
    const auto [entry, isNew] = metadata.try_emplace(name);
    entry->second.append(isNew ? "" : ",").append(value);
  }
  for (const auto& [name, value] : metadata) {
    const Fields entry = reply.child("metadata");
    entry.set("key", std::string(name));
    entry.set("value", textOrDataUrl(value));
  }
}

void sendReply(Call& call, const Context& context, std::uint32_t sequence, std::uint32_t received) {
  const Fields reply = call.reply();
  reply.set("sequence", sequence);
  reply.set("received", received);
  if (!call.hasReplied()) describeCall(reply, call.request(), *context.site);
  call.send();
}

/// Leaves the message in the reply.
void obey(Call& call, const Context& context, Fields message) {
  const Order order(message);
  order.takeTime(call, context);
  order.endIfAsked();
  order.copyTo(call.reply());
}

}  // namespace

void unary(Call& call, const Context& context) {
  obey(call, context, call.receiveOnly());
  sendReply(call, context, 1, 1);
}

void serverStream(Call& call, const Context& context) {
  const Fields message = call.receiveOnly();
  const Order order(message);
  const std::uint32_t count = message.has("count") ? message.count("count") : kUsualReplies;
  if (count > kMostReplies) refuseField("count", kMostReplies);
  for (std::uint32_t sent = 0; sent < count;) {
    order.takeTime(call, context);
    order.copyTo(call.reply());
    sendReply(call, context, ++sent, 1);
  }
  order.endIfAsked();
}

void clientStream(Call& call, const Context& context) {
  std::uint32_t received = 0;
  for (; const std::optional<Fields> message = call.receive(); ++received) {
    obey(call, context, *message);
  }
  sendReply(call, context, 1, received);
}

void bidiStream(Call& call, const Context& context) {
  for (std::uint32_t count = 1; const std::optional<Fields> message = call.receive(); ++count) {
    obey(call, context, *message);
    sendReply(call, context, count, count);
  }
}

}  // namespace gort::handlers::grpc
