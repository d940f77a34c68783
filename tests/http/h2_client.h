// A client of HTTP/2 that sends just the frames it is told to, right or wrong.
#pragma once

#include <nghttp2/nghttp2.h>

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "http/harness.h"

namespace gort::http::test {

using FieldLines = std::vector<std::pair<std::string, std::string>>;

inline std::string bigEndian(std::uint64_t number, int size = 4) {
  std::string bytes;
  while (size-- > 0) bytes += static_cast<char>(number >> (8 * size));
  return bytes;
}

inline std::string frame(int type, int flags, int stream, const std::string& payload = "") {
  return bigEndian(payload.size(), 3) + bigEndian(type << 8 | flags, 2) + bigEndian(stream) +
         payload;
}

/// HPACK without tables or Huffman codes, in as many frames as it takes.
inline std::string headersFrame(int stream, const FieldLines& fields, bool ends) {
  std::string block;
  const auto add = [&block](const std::string& text) {
    block += static_cast<char>(std::min<std::size_t>(text.size(), 127));
    for (std::size_t rest = text.size() - 127; text.size() >= 127; rest >>= 7) {
      block += static_cast<char>(rest < 128 ? rest : rest | 128);
      if (rest < 128) break;
    }
    block += text;
  };
  for (const auto& [name, value] : fields) block += '\0', add(name), add(value);
  std::string frames;
  for (std::size_t at = 0; at < block.size(); at += 16384) {
    const int last = at + 16384 >= block.size() ? NGHTTP2_FLAG_END_HEADERS : 0;
    frames += frame(at == 0 ? NGHTTP2_HEADERS : NGHTTP2_CONTINUATION, last | (at == 0 && ends),
                    stream, block.substr(at, 16384));
  }
  return frames;
}

inline std::string requestFrame(int stream, const std::string& method, const std::string& path,
                                FieldLines more = {}, bool ends = true) {
  more.insert(more.begin(),
              {{":method", method}, {":scheme", "http"}, {":path", path}, {":authority", "test"}});
  return headersFrame(stream, more, ends);
}

inline std::string resetFrame(int stream) {
  return frame(NGHTTP2_RST_STREAM, 0, stream, bigEndian(NGHTTP2_CANCEL));
}

class H2Client {
 public:
  static inline const std::string kPreface = NGHTTP2_CLIENT_MAGIC + frame(NGHTTP2_SETTINGS, 0, 0);

  struct Stream {
    std::vector<int> statuses;  ///< The interim ones too.
    std::map<std::string, std::string> headers, trailers;
    std::string body;
    bool ended = false;
    std::optional<std::uint32_t> reset;
    std::int64_t window = NGHTTP2_INITIAL_WINDOW_SIZE;  ///< For our DATA.
    bool stalled = false;                               ///< We give its window nothing back.

    int status() const { return statuses.empty() ? 0 : statuses.back(); }
    bool isOver() const { return ended || reset; }
  };
  struct GoAway {
    std::uint32_t last, code;
    std::string cause;
  };

  explicit H2Client(std::uint16_t port, bool greets = true) : socket(port) {
    nghttp2_hd_inflate_new(&inflater_);
    if (greets) socket.send(kPreface);
  }
  ~H2Client() { nghttp2_hd_inflate_del(inflater_); }

  int nextId() { return lastId_ += 2; }
  int get(const std::string& path, const FieldLines& more = {}) {
    return socket.send(requestFrame(nextId(), "GET", path, more)), lastId_;
  }
  /// Its body is still to come.
  int open(const std::string& path, const FieldLines& more = {}) {
    return socket.send(requestFrame(nextId(), "POST", path, more, false)), lastId_;
  }
  /// Within the windows, unless the server resets the stream.
  void send(int id, std::string_view bytes, bool ends) {
    Stream& stream = streams[id];
    do {
      until([&] { return bytes.empty() || stream.reset || std::min(stream.window, window_) > 0; });
      if (stream.reset) return;
      const std::string part(
          bytes.substr(0, std::min<std::int64_t>({stream.window, window_, 16384})));
      bytes.remove_prefix(part.size());
      stream.window -= std::ssize(part);
      window_ -= std::ssize(part);
      socket.send(frame(NGHTTP2_DATA, ends && bytes.empty(), id, part));
    } while (!bytes.empty());
  }
  Stream& reply(int id) {
    return until([&] { return streams[id].isOver(); }), streams[id];
  }
  Stream& fetch(const std::string& path, const FieldLines& more = {}) {
    return reply(get(path, more));
  }
  Stream& post(const std::string& path, std::string_view body, const FieldLines& more = {}) {
    const int id = open(path, more);
    return send(id, body, true), reply(id);
  }

  /// Returns once the server has seen all that we have sent.
  void ping() {
    socket.send(frame(NGHTTP2_PING, 0, 0, std::string(8, 'p')));
    until([this, before = pongs] { return pongs > before; });
  }
  void until(const std::function<bool()>& holds) {
    while (!holds()) readFrame();
  }
  /// Reads frames up to the server's close, whether that is orderly or not.
  void awaitClose() {
    answersPings = false;
    try {
      for (;;) readFrame();
    } catch (const std::system_error& error) {
      if (error.code() != std::errc::connection_reset) throw;
    } catch (const std::runtime_error& error) {
      if (!std::string_view(error.what()).starts_with("closed early")) throw;
    }
  }

  Client socket;
  std::map<int, Stream> streams;
  std::vector<GoAway> goAways;
  bool answersPings = true;
  int pingsHeard = 0;
  int pongs = 0;

 private:
  static std::uint32_t numberAt(const std::string& bytes, std::size_t at, std::size_t size = 4) {
    std::uint32_t number = 0;
    for (const unsigned char c : bytes.substr(at, size)) number = number << 8 | c;
    return number;
  }

  void readFields(Stream& stream, std::string_view block, bool last) {
    for (int flags = 0; (flags & NGHTTP2_HD_INFLATE_FINAL) == 0 && (last || !block.empty());) {
      nghttp2_nv field;
      const ssize_t size = nghttp2_hd_inflate_hd2(
          inflater_, &field, &flags, reinterpret_cast<const std::uint8_t*>(block.data()),
          block.size(), last);
      if (size < 0) throw std::runtime_error("broken HPACK");
      block.remove_prefix(size);
      if ((flags & NGHTTP2_HD_INFLATE_EMIT) == 0) continue;
      const std::string name(field.name, field.name + field.namelen);
      const std::string value(field.value, field.value + field.valuelen);
      if (name == ":status") stream.statuses.push_back(std::stoi(value)), inHead_ = true;
      (inHead_ ? stream.headers : stream.trailers)[name] = value;
    }
    if (last) nghttp2_hd_inflate_end_headers(inflater_), inHead_ = false;
  }

  void readFrame() {
    const std::string head = socket.read(9), payload = socket.read(numberAt(head, 0, 3));
    const std::uint32_t type = numberAt(head, 3, 1), flags = numberAt(head, 4, 1);
    const int id = static_cast<int>(numberAt(head, 5));
    const bool isAck = (flags & NGHTTP2_FLAG_ACK) != 0;
    Stream& stream = streams[id];
    if (type == NGHTTP2_HEADERS || type == NGHTTP2_CONTINUATION) {
      readFields(stream, payload, (flags & NGHTTP2_FLAG_END_HEADERS) != 0);
    } else if (type == NGHTTP2_DATA && !payload.empty()) {
      stream.body += payload;
      const std::string more = bigEndian(payload.size());
      const bool goesOn = !stream.stalled && (flags & NGHTTP2_FLAG_END_STREAM) == 0;
      socket.send(frame(NGHTTP2_WINDOW_UPDATE, 0, 0, more) +
                  (goesOn ? frame(NGHTTP2_WINDOW_UPDATE, 0, id, more) : ""));
    } else if (type == NGHTTP2_WINDOW_UPDATE) {
      (id == 0 ? window_ : stream.window) += numberAt(payload, 0);
    } else if (type == NGHTTP2_RST_STREAM) {
      stream.reset = numberAt(payload, 0);
    } else if (type == NGHTTP2_GOAWAY) {
      goAways.push_back({numberAt(payload, 0), numberAt(payload, 4), payload.substr(8)});
    } else if (type == NGHTTP2_PING) {
      ++(isAck ? pongs : pingsHeard);
      if (!isAck && answersPings) socket.send(frame(NGHTTP2_PING, NGHTTP2_FLAG_ACK, 0, payload));
    }
    if (type == NGHTTP2_HEADERS || type == NGHTTP2_DATA) {
      stream.ended = (flags & NGHTTP2_FLAG_END_STREAM) != 0;
    }
  }

  nghttp2_hd_inflater* inflater_ = nullptr;
  int lastId_ = -1;
  std::int64_t window_ = NGHTTP2_INITIAL_WINDOW_SIZE;
  bool inHead_ = false;
};

}  // namespace gort::http::test
