// The routes that serve a document or an image of ours, from samples/.
#include <algorithm>

#include "../embedded.h"
#include "httpbin.h"

namespace gort::handlers::httpbin {
namespace {

constexpr std::uint64_t kMostLinks = 256;

struct Sample {
  std::string_view path;
  std::string_view file;
  std::string_view type;
};

constexpr Sample kDocuments[] = {
    {"/html", "page.html", kHtmlType},       {"/encoding/utf8", "scripts.html", kHtmlType},
    {"/forms/post", "form.html", kHtmlType}, {"/json", "talk.json", kJsonType},
    {"/xml", "talk.xml", "application/xml"}, {"/robots.txt", "robots.txt", kTextType},
    {"/deny", "deny.txt", kTextType},
};

// In order of preference.
constexpr Sample kImages[] = {
    {"/image/png", "image.png", "image/png"},
    {"/image/webp", "image.webp", "image/webp"},
    {"/image/svg", "image.svg", "image/svg+xml"},
    {"/image/jpeg", "image.jpeg", "image/jpeg"},
};

void sendFirst(const Call& call, std::span<const Sample> samples, auto fits, int otherwise) {
  const auto found = std::ranges::find_if(samples, fits);
  if (found == samples.end()) return call.sendError(otherwise);
  call.send(found->type, std::ranges::find(sampleFiles(), found->file, &Embedded::name)->bytes);
}

void sendByPath(const Call& call, std::span<const Sample> samples) {
  sendFirst(
      call, samples, [&](const Sample& each) { return each.path == call.request.path(); }, 404);
}

}  // namespace

void sample(const Call& call) { sendByPath(call, kDocuments); }

void image(const Call& call) {
  if (call.request.path() != "/image") return sendByPath(call, kImages);
  const std::string_view accepted = call.request.header("Accept").value_or("");
  const auto names = [&](std::string_view type) { return accepted.find(type) != accepted.npos; };
  const bool namesOne = std::ranges::any_of(kImages, names, &Sample::type);
  const bool takesAny = accepted.empty() || names("image/*") || (names("*/*") && !namesOne);
  call.response.header("Vary", "Accept");
  sendFirst(
      call, kImages, [&](const Sample& each) { return takesAny || names(each.type); }, 415);
}

void links(const Call& call) {
  const std::uint64_t count = call.segment("n", "the N of /links/N").count(0, kMostLinks);
  const std::string stem = "/links/" + std::to_string(count) + '/';
  const Argument given = call.segment("current", "the I of /links/N/I");
  if (given.text.empty()) {
    call.response.status(302).header("Location", stem + '0');
    return;
  }
  const std::uint64_t current = given.count(0, kMostLinks);
  std::string page = "<html><head><title>Links</title></head><body>";
  for (std::uint64_t i = 0; i < count; ++i) {
    const std::string number = std::to_string(i);
    if (i != current) page.append("<a href=\"").append(stem).append(number).append("\">");
    page.append(number).append(i != current ? "</a> " : " ");
  }
  call.send(kHtmlType, page + "</body></html>");
}

}  // namespace gort::handlers::httpbin
