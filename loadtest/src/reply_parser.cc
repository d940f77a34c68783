#include "reply_parser.h"

namespace gort::load {
namespace {

ReplyParser& ownerOf(llhttp_t* parser) { return *static_cast<ReplyParser*>(parser->data); }

}  // namespace

const llhttp_settings_t& ReplyParser::settings() {
  static const llhttp_settings_t kSettings = [] {
    llhttp_settings_t hooks;
    llhttp_settings_init(&hooks);
    hooks.on_headers_complete = [](llhttp_t* parser) { return ownerOf(parser).onHeaders(); };
    hooks.on_body = [](llhttp_t* parser, const char* at, std::size_t size) {
      return ownerOf(parser).onBody({at, size});
    };
    hooks.on_message_complete = [](llhttp_t* parser) { return ownerOf(parser).onEnd(); };
    return hooks;
  }();
  return kSettings;
}

void ReplyParser::expect(const Request& request, const Stamp& stamp) {
  llhttp_init(&parser_, HTTP_RESPONSE, &settings());
  parser_.data = this;
  request_ = &request;
  stamp_ = stamp;
  bodySize_ = 0;
  bodyMatches_ = true;
  complete_ = false;
  keepAlive_ = false;
}

ReplyParser::State ReplyParser::feed(std::string_view bytes) {
  const llhttp_errno_t error = llhttp_execute(&parser_, bytes.data(), bytes.size());
  if (!complete_) return error == HPE_OK ? State::kIncomplete : State::kMalformed;
  // Bytes past the end would be taken for the start of the next reply.
  if (llhttp_get_error_pos(&parser_) != bytes.data() + bytes.size()) keepAlive_ = false;
  return State::kComplete;
}

ReplyParser::State ReplyParser::finish() {
  llhttp_finish(&parser_);
  keepAlive_ = false;
  return complete_ ? State::kComplete : State::kIncomplete;
}

std::string ReplyParser::fault() const {
  const char* reason = llhttp_get_error_reason(&parser_);
  return reason != nullptr ? reason : llhttp_errno_name(llhttp_get_errno(&parser_));
}

int ReplyParser::onHeaders() const {
  constexpr int kNoBodyFollows = 1;
  return request_->isHead() || interim() ? kNoBodyFollows : HPE_OK;
}

int ReplyParser::onBody(std::string_view bytes) {
  bodyMatches_ = bodyMatches_ && request_->bodyHolds(stamp_, bodySize_, bytes);
  bodySize_ += bytes.size();
  return HPE_OK;
}

int ReplyParser::onEnd() {
  if (interim()) return HPE_OK;
  complete_ = true;
  keepAlive_ = llhttp_should_keep_alive(&parser_) != 0 && status() != 101;
  return HPE_PAUSED;
}

}  // namespace gort::load
