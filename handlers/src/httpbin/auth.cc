// The routes that ask for credentials, which the path names.
#include <gort/internal/http_text.h>
#include <gort/internal/split.h>
#include <openssl/evp.h>

#include <algorithm>
#include <map>

#include "../chance.h"
#include "../encoding.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {
namespace {

using http::detail::equalsIgnoreCase;
using http::detail::takeUntil;
using http::detail::trimmed;

constexpr std::string_view kDigestRealm = "gort-echo";

/// What follows the scheme in Authorization; empty under another scheme.
std::string_view credentialsFor(std::string_view scheme, const http::Request& request) {
  std::string_view value = request.header("Authorization").value_or("");
  return equalsIgnoreCase(takeUntil(value, ' '), scheme) ? trimmed(value) : "";
}

void sendVerdict(const Call& call, bool right, std::string_view user) {
  call.sendJson({{"authenticated", right}, {"user", textOrDataUrl(user)}, {"authorized", right}});
}

struct Basic {
  explicit Basic(const http::Request& request) {
    const std::string both = fromBase64(credentialsFor("Basic", request)).value_or("");
    std::string_view password = both;
    user = takeUntil(password, ':');
    right = user == request.pathValue("user") && password == request.pathValue("password");
  }

  std::string user;
  bool right = false;
};

/// `a=b, c="d, \"e\""`, under names in lower case.
std::map<std::string, std::string> parametersOf(std::string_view list) {
  std::map<std::string, std::string> all;
  while (!list.empty()) {
    std::string name(trimmed(takeUntil(list, '=')));
    std::ranges::transform(name, name.begin(), http::detail::toLower);
    std::string& value = all[name] = {};
    list = trimmed(list);
    if (list.starts_with('"')) {
      for (list.remove_prefix(1); !list.empty() && list[0] != '"'; list.remove_prefix(1)) {
        if (list[0] == '\\' && list.size() > 1) list.remove_prefix(1);
        value += list[0];
      }
      takeUntil(list, ',');
    } else {
      value = trimmed(takeUntil(list, ','));
    }
  }
  return all;
}

/// Of the parts with colons between them, in hexadecimal.
std::string digestOf(const EVP_MD* algorithm, std::initializer_list<std::string_view> parts) {
  std::string text;
  for (const std::string_view part : parts) text.append(part).append(":");
  unsigned char digest[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (::EVP_Digest(text.data(), text.size() - 1, digest, &size, algorithm, nullptr) != 1) {
    throw std::runtime_error("OpenSSL cannot compute the digest");
  }
  return hexadecimal({reinterpret_cast<const char*>(digest), size});
}

// RFC 7616. No nonce is kept, so any will do: this tests a client, and guards nothing.
bool isRightDigest(const http::Request& request, const EVP_MD* algorithm) {
  auto given = parametersOf(credentialsFor("Digest", request));
  const std::string_view user = request.pathValue("user");
  const std::string secret =
      digestOf(algorithm, {user, kDigestRealm, request.pathValue("password")});
  const std::string asked = digestOf(algorithm, {request.method(), request.target()});
  return given["username"] == user &&
         given["response"] == digestOf(algorithm, {secret, given["nonce"], given["nc"],
                                                   given["cnonce"], "auth", asked});
}

}  // namespace

void basicAuth(const Call& call) {
  const Basic given(call.request);
  if (!given.right)
    call.response.status(401).header("WWW-Authenticate", "Basic realm=\"Fake Realm\"");
  sendVerdict(call, given.right, given.user);
}

void hiddenBasicAuth(const Call& call) {
  const Basic given(call.request);
  given.right ? sendVerdict(call, true, given.user) : call.sendError(404);
}

void bearer(const Call& call) {
  const std::string_view token = credentialsFor("Bearer", call.request);
  if (!token.empty() && token.find_first_of(" \t") == std::string_view::npos) {
    return call.sendJson({{"authenticated", true}, {"token", textOrDataUrl(token)}});
  }
  call.response.header("WWW-Authenticate", "Bearer");
  call.sendError(401);
}

void digestAuth(const Call& call) {
  const Argument qop = call.segment("qop", "the quality of protection");
  if (!equalsIgnoreCase(qop.text, "auth")) qop.reject("auth");
  const Argument name = call.segment("algorithm", "the algorithm");
  const bool md5 = name.text.empty() || equalsIgnoreCase(name.text, "MD5");
  if (!md5 && !equalsIgnoreCase(name.text, "SHA-256")) name.reject("MD5 or SHA-256");
  if (isRightDigest(call.request, md5 ? ::EVP_md5() : ::EVP_sha256())) {
    return sendVerdict(call, true, call.request.pathValue("user"));
  }
  call.response.header("WWW-Authenticate", "Digest realm=\"" + std::string(kDigestRealm) +
                                               "\", qop=\"auth\", nonce=\"" +
                                               hexadecimal(uniqueBytes(16)) + "\", opaque=\"" +
                                               hexadecimal(uniqueBytes(16)) +
                                               "\", algorithm=" + (md5 ? "MD5" : "SHA-256"));
  call.sendError(401);
}

}  // namespace gort::handlers::httpbin
