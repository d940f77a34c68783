// The JSON of /get, compressed whatever the client accepts.
#define ZLIB_CONST
#include <brotli/encode.h>
#include <gort/internal/memory_budget.h>
#include <zlib.h>

#include <memory>
#include <memory_resource>
#include <new>

#include "description.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {
namespace {

// The text is short, and each library's default would take a megabyte or so for it.
constexpr int kWindowBits = 12;
constexpr int kGzipFraming = 16;
constexpr int kEffort = 4;
constexpr std::size_t kWorkingMemory = std::size_t{256} << 10;

const std::uint8_t* bytesOf(const std::string& text) {
  return reinterpret_cast<const std::uint8_t*>(text.data());
}
std::uint8_t* bytesOf(std::string& text) { return reinterpret_cast<std::uint8_t*>(text.data()); }

std::string throughZlib(const std::string& text, int windowBits) {
  z_stream zlib{};
  if (deflateInit2(&zlib, kEffort, Z_DEFLATED, windowBits, kEffort, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> owner(&zlib, deflateEnd);
  std::string packed(deflateBound(&zlib, text.size()), '\0');
  zlib.next_in = bytesOf(text);
  zlib.avail_in = static_cast<uInt>(text.size());
  zlib.next_out = bytesOf(packed);
  zlib.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&zlib, Z_FINISH) != Z_STREAM_END) throw std::runtime_error("zlib has failed");
  packed.resize(zlib.total_out);
  return packed;
}

// Brotli ends the process when an allocation fails, so it gets all its memory beforehand. At this
// quality its tables do not grow with the text.
std::string throughBrotli(const std::string& text) {
  const auto room = std::make_unique_for_overwrite<std::byte[]>(kWorkingMemory);
  std::pmr::monotonic_buffer_resource memory(room.get(), kWorkingMemory);
  std::string packed(2 * text.size() + 1024, '\0');
  BrotliEncoderState* encoder = BrotliEncoderCreateInstance(
      [](void* from, std::size_t size) noexcept {
        return static_cast<std::pmr::memory_resource*>(from)->allocate(size);
      },
      [](void*, void*) noexcept {}, static_cast<std::pmr::memory_resource*>(&memory));
  BrotliEncoderSetParameter(encoder, BROTLI_PARAM_QUALITY, BROTLI_MIN_QUALITY);
  BrotliEncoderSetParameter(encoder, BROTLI_PARAM_LGWIN, kWindowBits);
  const std::uint8_t* from = bytesOf(text);
  std::uint8_t* to = bytesOf(packed);
  std::size_t unread = text.size(), unused = packed.size();
  BrotliEncoderCompressStream(encoder, BROTLI_OPERATION_FINISH, &unread, &from, &unused, &to,
                              nullptr);
  if (BrotliEncoderIsFinished(encoder) == BROTLI_FALSE)
    throw std::runtime_error("Brotli has failed");
  packed.resize(packed.size() - unused);
  return packed;
}

void sendPacked(const Call& call, std::string_view coding, std::string_view flag, auto pack) {
  http::detail::Reservation memory(call.request);
  memory.raiseTo(kWorkingMemory);
  const std::string packed = pack(describe(call, {{flag, true}}));
  call.response.header("Content-Encoding", coding);
  call.send(kJsonType, packed);
}

}  // namespace

void gzipped(const Call& call) {
  sendPacked(call, "gzip", "gzipped",
             [](const std::string& text) { return throughZlib(text, kWindowBits + kGzipFraming); });
}

void deflated(const Call& call) {
  sendPacked(call, "deflate", "deflated",
             [](const std::string& text) { return throughZlib(text, kWindowBits); });
}

void brotli(const Call& call) { sendPacked(call, "br", "brotli", throughBrotli); }

}  // namespace gort::handlers::httpbin
