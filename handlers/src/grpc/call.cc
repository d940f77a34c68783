#include "call.h"

#include <gort/internal/http_text.h>
#include <gort/internal/split.h>

#include <algorithm>
#include <array>

#include "../encoding.h"
#include "../params.h"
#include "grpc.h"

namespace gort::handlers::grpc {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kType = "application/grpc";
constexpr std::size_t kPrefix = 5;  // a flag for compression, and the size
constexpr std::size_t kLargestMessage = std::size_t{64} << 20;
constexpr std::size_t kLongestStatusMessage = 2048;  // clients take 8 KiB of trailers
constexpr Clock::duration kLongestSilence = 1h;

[[noreturn]] void cancel() { throw Status{Code::kCancelled, "the client has gone"}; }

Clock::time_point deadlineOf(const http::Request& request) {
  const auto given = request.header("grpc-timeout");
  if (!given) return Clock::time_point::max();
  constexpr std::string_view kUnits = "HMSmun";
  constexpr double kSeconds[] = {3600, 60, 1, 1e-3, 1e-6, 1e-9};
  const std::size_t unit = given->empty() ? kUnits.npos : kUnits.find(given->back());
  const auto count = toNumber<std::uint32_t>(given->substr(0, given->size() - 1));
  if (unit == kUnits.npos || !count) {
    throw Status{Code::kInternal, "grpc-timeout is not a number and one of H, M, S, m, u and n"};
  }
  return Deadline(std::chrono::duration<double>(*count * kSeconds[unit])).at();
}

std::string asFieldValue(std::string_view text) {
  std::size_t size = std::min(text.size(), kLongestStatusMessage);
  while (size < text.size() && (text[size] & 0xC0) == 0x80) --size;  // whole characters
  std::string encoded =
      percentEncoded(text.substr(0, size), [](char c) { return c >= ' ' && c <= '~' && c != '%'; });
  // These would be trimmed.
  if (encoded.ends_with(' ')) encoded.replace(encoded.size() - 1, 1, "%20");
  if (encoded.starts_with(' ')) encoded.replace(0, 1, "%20");
  return encoded;
}

// A call without a reply has no trailers: its one header block has the status.
void sendStatus(http::Response& response, const Status& status, bool hasReplied) {
  const auto add = hasReplied ? &http::Response::trailer : &http::Response::header;
  (response.*add)("grpc-status", std::to_string(static_cast<std::uint32_t>(status.code)));
  if (!status.message.empty()) (response.*add)("grpc-message", asFieldValue(status.message));
}

}  // namespace

Call::Call(const Schema::Method& method, const http::Request& request, http::Response& response)
    : request_(request),
      response_(response),
      deadline_(deadlineOf(request)),
      memory_(request),
      received_(method.request->New()),
      reply_(method.reply->New()) {}

void Call::checkDeadline() const {
  if (Clock::now() >= deadline_) throw Status{Code::kDeadlineExceeded, "grpc-timeout has passed"};
}

std::size_t Call::fill(std::span<char> into, const std::stop_token& stop) {
  std::size_t filled = 0;
  while (filled < into.size()) {
    const auto until = std::min(deadline_, Clock::now() + kLongestSilence);
    const auto size = request_.read(into.subspan(filled), {until, stop});
    if (size.error() == std::errc::timed_out) {
      checkDeadline();
      throw Status{Code::kUnavailable, "no message has come for an hour"};
    }
    if (!size && stop.stop_requested()) throw Status{Code::kUnavailable, "the server is stopping"};
    if (!size) cancel();
    if (*size == 0) break;
    filled += *size;
  }
  return filled;
}

std::optional<Fields> Call::receive(const std::stop_token& stop) {
  constexpr std::size_t kFirstStep = std::size_t{16} << 10;
  constexpr std::size_t kCopies = 4;  // as bytes and as a message, in each direction
  const auto cutShort = [] { throw Status{Code::kInternal, "the call ended within a message"}; };
  std::array<char, kPrefix> prefix{};
  const std::size_t seen = fill(prefix, stop);
  if (seen == 0) return std::nullopt;
  if (seen < kPrefix) cutShort();
  beginJob();
  if (prefix[0] != 0) throw Status{Code::kUnimplemented, "compressed messages are not supported"};
  std::size_t size = 0;
  for (const char c : std::span(prefix).subspan(1))
    size = size << 8 | static_cast<unsigned char>(c);
  if (size > kLargestMessage) {
    throw Status{Code::kResourceExhausted, "the message is over the limit of 64 MiB"};
  }
  // In steps, so that a declared size alone takes no memory.
  for (bytes_.clear(); bytes_.size() < size;) {
    const std::size_t had = bytes_.size(), more = std::min(size - had, std::max(had, kFirstStep));
    memory_.raiseTo(kCopies * (had + more));
    bytes_.resize(had + more);
    if (fill(std::span(bytes_).subspan(had), {}) < more) cutShort();
  }
  if (!received_->ParseFromString(bytes_)) {
    throw Status{Code::kInternal, "the message is no " + std::string(received_->GetTypeName())};
  }
  return Fields(*received_);
}

Fields Call::receiveOnly() {
  const std::optional<Fields> only = receive();
  if (char more = 0; !only || fill({&more, 1}, {}) > 0) {
    throw Status{Code::kUnimplemented, "this method takes exactly one message"};
  }
  return *only;
}

void Call::send() {
  checkDeadline();
  bytes_.assign(kPrefix, '\0');
  reply_->AppendToString(&bytes_);
  reply_->Clear();
  for (std::size_t i = kPrefix, size = bytes_.size() - kPrefix; --i > 0; size >>= 8) {
    bytes_[i] = static_cast<char>(size);
  }
  hasReplied_ = true;
  if (!response_.write(bytes_)) cancel();
}

void Call::sleep(const Deadline& until) {
  if (!response_.sleep({std::min(until.at(), deadline_), until.stopToken()}) &&
      !until.stopToken().stop_requested()) {
    cancel();
  }
  checkDeadline();
}

void Call::compute(const std::function<void(const std::atomic<bool>&)>& work) {
  std::atomic<bool> givesUp{false};
  std::stop_source over;
  const std::stop_callback onGone(request_.stopToken(), [&] { over.request_stop(); });
  WaitGroup watch;
  watch.go([&] {
    beginJob();
    gort::sleep({deadline_, over.get_token()});
    givesUp = true;
  });
  work(givesUp);
  const bool gone = !over.request_stop();
  watch.wait();
  if (gone) cancel();
  checkDeadline();
}

void serve(const Schema::Method& method, const std::function<void(Call&)>& body,
           const http::Request& request, http::Response& response) {
  const std::string_view type =
      http::detail::firstItem(request.header("Content-Type").value_or(""), ';');
  if (type != kType && type != "application/grpc+proto") {
    throw http::Error(415, "this path takes gRPC, as application/grpc");
  }
  response.header("Content-Type", kType).header("grpc-accept-encoding", "identity");
  std::optional<Call> call;
  Status status;
  try {
    body(call.emplace(method, request, response));
  } catch (Status& thrown) {
    status = std::move(thrown);
  } catch (const http::Error& refusal) {
    status = {refusal.status() == 400 ? Code::kInvalidArgument : Code::kResourceExhausted,
              refusal.what()};
  }
  sendStatus(response, status, call && call->hasReplied());
}

bool isCall(const http::Request& request) noexcept {
  if (request.version() != "HTTP/2.0") return false;
  const std::string_view type = request.header("Content-Type").value_or("");
  return http::detail::firstItem(http::detail::firstItem(type, ';'), '+') == kType;
}

void refuseUnknown(const http::Request& request, http::Response& response) {
  sendStatus(response.header("Content-Type", kType),
             {Code::kUnimplemented, "there is no method " + std::string(request.target())}, false);
}

}  // namespace gort::handlers::grpc
