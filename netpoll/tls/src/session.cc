#include "session.h"

#include <gort/tls.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <mutex>
#include <new>
#include <utility>

#include "error.h"
#include "handshake_slot.h"

namespace gort::tls::detail {
namespace {

// Four records for each send, in a buffer that stays below malloc's threshold for mmap.
constexpr std::size_t kPiece = 4 * SSL3_RT_MAX_PLAIN_LENGTH;
constexpr std::size_t kFramingOfAPiece = 512;

}  // namespace

struct Session::Bio {
  static Session& self(BIO* bio) noexcept { return *static_cast<Session*>(BIO_get_data(bio)); }

  // OpenSSL is told to retry whatever the cause. If it saw the end, it would refuse to write to a
  // peer that has only finished sending.
  static int read(BIO* bio, char* into, std::size_t room, std::size_t* size) noexcept {
    Session& session = self(bio);
    BIO_clear_retry_flags(bio);
    if (session.starvedBy_ != Errc::kNotTls) {
      const Result<std::size_t> got = session.conn_.tryRead({into, room});
      *size = got ? *got : 0;
      session.starvedBy_ = got && *size == 0 ? Errc::kTruncated : got.error();
    }
    if (!session.starvedBy_ && !std::exchange(session.heardTls_, true) &&
        into[0] != SSL3_RT_HANDSHAKE && into[0] != SSL3_RT_ALERT) {
      session.starvedBy_ = Errc::kNotTls;
    }
    if (!session.starvedBy_) return 1;
    BIO_set_retry_read(bio);
    return 0;
  }

  static int write(BIO* bio, const char* bytes, std::size_t size, std::size_t* written) noexcept {
    try {
      self(bio).outgoing_.append(bytes, size);
    } catch (const std::bad_alloc&) {
      ERR_raise(ERR_LIB_SYS, ENOMEM);
      return 0;
    }
    *written = size;
    return 1;
  }

  static long control(BIO*, int command, long, void*) noexcept { return command == BIO_CTRL_FLUSH; }

  static const BIO_METHOD* method() noexcept {
    static const BIO_METHOD* const kMethod = [] {
      BIO_METHOD* method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "gort");
      if (method == nullptr) return method;
      BIO_meth_set_read_ex(method, read);
      BIO_meth_set_write_ex(method, write);
      BIO_meth_set_ctrl(method, control);
      return method;
    }();
    return kMethod;
  }
};

int Session::chooseProtocol(SSL* ssl, const unsigned char** choice, unsigned char* size,
                            const unsigned char* offers, unsigned offersSize, void*) noexcept {
  const auto protocols = Bio::self(SSL_get_rbio(ssl)).protocols_;
  for (const std::string_view protocol : protocols) {
    // Each offer follows its size, which OpenSSL has checked.
    for (const unsigned char* at = offers; at < offers + offersSize; at += 1 + *at) {
      if (protocol != std::string_view(reinterpret_cast<const char*>(at + 1), *at)) continue;
      *choice = at + 1;
      *size = *at;
      return SSL_TLSEXT_ERR_OK;
    }
  }
  return protocols.empty() ? SSL_TLSEXT_ERR_NOACK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

std::error_code Session::open(SSL_CTX* context, const std::string& host) noexcept {
  ssl_.reset(SSL_new(context));
  SSL* ssl = ssl_.get();
  BIO* bio = ssl != nullptr && Bio::method() != nullptr ? BIO_new(Bio::method()) : nullptr;
  if (bio == nullptr) return takeOpenSslError();
  BIO_set_data(bio, this);
  BIO_set_init(bio, 1);
  SSL_set_bio(ssl, bio, bio);
  if (host.empty()) {
    SSL_set_accept_state(ssl);
    return {};
  }
  SSL_set_connect_state(ssl);
  // RFC 6066 allows no address as the server's name.
  const bool named =
      X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host.c_str()) == 1 ||
      (SSL_set1_host(ssl, host.c_str()) == 1 && SSL_set_tlsext_host_name(ssl, host.c_str()) == 1);
  return named ? std::error_code() : takeOpenSslError();
}

// Why a call of OpenSSL has failed; nothing for the peer's closing alert.
std::error_code Session::explain(int result) noexcept {
  const int kind = SSL_get_error(ssl_.get(), result);
  if (kind == SSL_ERROR_ZERO_RETURN) return {};
  if (kind == SSL_ERROR_WANT_READ && starvedBy_) return starvedBy_;
  const std::error_code error = takeOpenSslError();
  const long verdict = SSL_get_verify_result(ssl_.get());
  return verdict != X509_V_OK ? certificateError(verdict) : error;
}

// With writeLock_. Calls `encrypt`, then sends whatever OpenSSL has written.
Result<> Session::send(const Deadline& by, const auto& encrypt) {
  if (writeError_) return writeError_;
  std::string records;
  {
    const std::lock_guard held(lock_);
    ERR_clear_error();
    if (!encrypt()) return writeError_ = takeOpenSslError();
    records.swap(outgoing_);
  }
  if (records.empty()) return {};
  std::string_view unsent = records;
  if (std::exchange(firstByteSent_, false)) unsent.remove_prefix(1);
  return writeError_ = conn_.write(unsent, by).error();
}

Result<> Session::handshake(SSL_CTX* context, const std::string& host,
                            std::span<const std::string_view> protocols, const Deadline& by) {
  protocols_ = protocols;
  for (;;) {
    std::error_code error;
    {
      const HandshakeSlot slot(by);
      if (slot.error()) return slot.error();
      ERR_clear_error();
      if (const std::error_code failure = ssl_ ? error : open(context, host)) return failure;
      if (const int result = SSL_do_handshake(ssl_.get()); result != 1) {
        error = explain(result);
        if (!error) error = std::make_error_code(std::errc::connection_aborted);
      }
    }
    const Result<> sent = write({}, by);  // after a failure too: the alert tells the peer why
    if (error && error != std::errc::operation_would_block) return error;
    readable_ = SSL_has_pending(ssl_.get()) == 1;
    if (!sent || !error) return sent;
    if (const Result<> waited = conn_.waitReadable(by); !waited) return waited;
  }
}

Result<> Session::waitReadable(const Deadline& by) {
  return readable_ ? Result<>() : conn_.waitReadable(by);
}

Result<std::size_t> Session::tryRead(std::span<char> into, const Deadline& by) {
  if (into.empty()) return std::errc::invalid_argument;  // 0 would look like the end
  std::size_t size = 0;
  std::error_code error;
  std::unique_lock held(lock_);
  ERR_clear_error();
  if (SSL_read_ex(ssl_.get(), into.data(), into.size(), &size) != 1) error = explain(0);
  // After a failure, what is pending is half a record.
  readable_ =
      size > 0 ? SSL_has_pending(ssl_.get()) == 1 : error != std::errc::operation_would_block;
  const bool answered = !outgoing_.empty();
  held.unlock();

  // An alert. If it cannot leave, the read fails, or a deaf peer could pile them up.
  const Result<> sent = answered ? write({}, by) : Result<>();
  if (!sent && error == std::errc::operation_would_block) return sent.error();
  if (error) return error;
  return size;
}

Result<> Session::write(std::string_view bytes, const Deadline& by) {
  if (const Result<> taken = writeLock_.lock(by); !taken) return taken;
  const std::lock_guard writing(writeLock_, std::adopt_lock);
  do {
    const std::string_view piece = bytes.substr(0, kPiece);
    bytes.remove_prefix(piece.size());
    const Result<> sent = send(by, [&] {
      if (piece.empty()) return true;
      outgoing_.reserve(piece.size() + kFramingOfAPiece);
      return SSL_write(ssl_.get(), piece.data(), static_cast<int>(piece.size())) > 0;
    });
    if (!sent) return sent;
  } while (!bytes.empty());
  return {};
}

Result<> Session::shutdownWrite(const Deadline& by) {
  if (const Result<> taken = writeLock_.lock(by); !taken) return taken;
  const std::lock_guard writing(writeLock_, std::adopt_lock);
  const Result<> sent = send(by, [&] { return SSL_shutdown(ssl_.get()) >= 0; });
  if (!sent) return sent;
  writeError_ = std::make_error_code(std::errc::broken_pipe);
  return conn_.shutdownWrite();
}

// Whatever is written next, its record starts with this byte. So nothing is encrypted in advance.
const std::atomic<bool>& Session::watchPeer() {
  return conn_.watchPeer(firstByteSent_ ? std::nullopt
                                        : std::optional<char>(SSL3_RT_APPLICATION_DATA));
}

void Session::unwatchPeer() noexcept { firstByteSent_ = conn_.unwatchPeer() || firstByteSent_; }

}  // namespace gort::tls::detail
