// The routes that give the reply which the client describes.
#include <gort/internal/split.h>

#include <algorithm>

#include "../chance.h"
#include "../encoding.h"
#include "../reply.h"
#include "description.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {
namespace {

constexpr std::uint64_t kLargestChunk = std::uint64_t{64} << 10;

std::uint64_t seedOf(const Call& call) {
  const Argument given = call.query.get("seed");
  const auto seed = toNumber<std::int64_t>(given.text);
  if (!seed && !given.text.empty()) given.reject("a whole number from -2^63 to 2^63-1");
  return seed ? *seed : randomNumber();
}

}  // namespace

void status(const Call& call) {
  const int code =
      draw(call.tail("the N of /status/N"), Weights::kRelative, &Argument::status).value_or(200);
  constexpr std::string_view kChallenge = "Basic realm=\"Fake Realm\"";
  http::Response& response = call.response.status(code);
  if (code == 406) {
    const std::vector<std::string> types{"image/webp", "image/svg+xml", "image/jpeg", "image/png"};
    return call.sendJson({{"message", "none of these types is accepted"}, {"accept", &types}});
  }
  response.header("Content-Type", kTextType);
  if (code >= 300 && code <= 308 && code != 304 && code != 306)
    response.header("Location", code == 300 || code == 308 ? "/image/jpeg" : "/redirect/1");
  if (code == 401) response.header("WWW-Authenticate", kChallenge);
  if (code == 407) response.header("Proxy-Authenticate", kChallenge);
  if (code == 418) response.send("I'm a teapot!");
}

void unstable(const Call& call) {
  const double rate = call.query.get("failure_rate", "0.5").fraction();
  const bool fails = fractionOf(RandomBytes(seedOf(call)).nextWord()) < rate;
  call.response.status(fails ? 500 : 200).header("Content-Type", kTextType);
}

void bytes(const Call& call) {
  const std::uint64_t size = call.tail("the N of /bytes/N").size(0, kLargestPayload);
  const std::uint64_t seed = seedOf(call);
  sendRandomBytes(call.response.header("Content-Type", kBinaryType), size, seed);
}

void streamBytes(const Call& call) {
  std::uint64_t left = call.tail("the N of /stream-bytes/N").size(0, kLargestPayload);
  const std::uint64_t chunk = call.query.get("chunk_size", "10k").size(1, kLargestChunk);
  RandomBytes random(seedOf(call));
  call.response.header("Content-Type", kBinaryType);
  while (left > 0 && call.response.write(random.next(std::min(left, chunk)))) {
    left -= std::min(left, chunk);
  }
}

void responseHeaders(const Call& call) {
  JsonLists set = listsOf(call.query.fields());
  if (!addRequestedHeaders(call.response, call.query.fields())) {
    call.response.header("Content-Type", kJsonType);
    set["Content-Type"].emplace_back(kJsonType);
  }
  call.response.send(toJson(set));
}

void base64Text(const Call& call) {
  Argument data = call.tail("the text of /base64/TEXT");
  const bool encodes = data.text.starts_with("encode/");
  if (encodes || data.text.starts_with("decode/")) http::detail::takeUntil(data.text, '/');
  const auto result = encodes ? base64ForUrl(data.text) : fromBase64(data.text);
  if (data.text.empty() || !result) data.reject(encodes ? "one byte at least" : "base64");
  const http::Param type{"Content-Type",
                         std::string(call.query.get("content-type", kTextType).text)};
  addRequestedHeaders(call.response, {&type, 1});
  call.response.send(*result);
}

void uuid(const Call& call) {
  std::string text = hexadecimal(uniqueBytes(16));
  text[12] = '4';  // RFC 9562, section 5.4
  text[16] = "89ab"[randomNumber() % 4];
  for (const std::size_t at : {20, 16, 12, 8}) text.insert(at, 1, '-');
  call.sendJson({{"uuid", text}});
}

}  // namespace gort::handlers::httpbin
