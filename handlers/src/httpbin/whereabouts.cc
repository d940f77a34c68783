#include "whereabouts.h"

namespace gort::handlers::httpbin {

Whereabouts::Whereabouts(const http::Request& request, const Site& site)
    : local_(request.local().toString()),
      peer_(request.peer().toString()),
      socketPeer_(request.socketPeer().toString()),
      details_(request.tls()),
      server_{{"hostname", site.hostname}, {"name", site.name}, {"address", local_}},
      connection_{{"protocol", request.version()}, {"peer", peer_}} {
  if (socketPeer_ != peer_) connection_.push_back({"proxy", socketPeer_});
  if (!details_) return;
  connection_.push_back({"tls", &tls_});
  tls_ = {{"version", details_->version},
          {"cipher", details_->cipher},
          {"sni", details_->serverName},
          {"alpn", details_->protocol}};
  if (const std::optional<tls::Certificate>& shown = details_->peer) {
    tls_.push_back({"client_certificate", &certificate_});
    certificate_ = {{"subject", shown->subject}, {"issuer", shown->issuer},
                    {"serial", shown->serial},   {"not_after", shown->notAfter},
                    {"sha256", shown->sha256},   {"alt_names", &shown->altNames}};
  }
}

}  // namespace gort::handlers::httpbin
