// The client's side of TLS 1.2, on bytes in memory. One thread may seal while another opens.
#pragma once

#include <openssl/ssl.h>

#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>

namespace gort::http::test {

class ClientTls {
 public:
  ClientTls() {
    // 1.3 sends tickets after the handshake, which would look like the start of a reply.
    SSL_set_max_proto_version(ssl_.get(), TLS1_2_VERSION);
    SSL_set_bio(ssl_.get(), in_, out_);
    SSL_set_connect_state(ssl_.get());
  }

  bool established() const { return SSL_is_init_finished(ssl_.get()) == 1; }
  bool hasPartOfARecord() const { return SSL_has_pending(ssl_.get()) == 1; }
  bool sawClosingAlert() const {
    return (SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
  }

  /// Returns the records to send, those of the handshake included.
  std::string seal(std::string_view bytes) {
    const std::lock_guard held(lock_);
    if (!bytes.empty()) SSL_write(ssl_.get(), bytes.data(), static_cast<int>(bytes.size()));
    std::string records(BIO_pending(out_), '\0');
    BIO_read(out_, records.data(), static_cast<int>(records.size()));
    return records;
  }

  std::string open(std::string_view records) {
    const std::lock_guard held(lock_);
    BIO_write(in_, records.data(), static_cast<int>(records.size()));
    std::string bytes;
    char part[16384];
    int size = 0;
    while ((size = SSL_read(ssl_.get(), part, sizeof part)) > 0) bytes.append(part, size);
    if (SSL_get_error(ssl_.get(), size) == SSL_ERROR_SSL) throw std::runtime_error("broken TLS");
    return bytes;
  }

 private:
  std::mutex lock_;
  std::shared_ptr<SSL_CTX> context_{SSL_CTX_new(TLS_client_method()), SSL_CTX_free};
  std::shared_ptr<SSL> ssl_{SSL_new(context_.get()), SSL_free};
  BIO* in_ = BIO_new(BIO_s_mem());
  BIO* out_ = BIO_new(BIO_s_mem());
};

}  // namespace gort::http::test
