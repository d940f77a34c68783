#pragma once

#include <stdexcept>
#include <string>
#include <variant>

#include "config.h"

namespace gort::app {

/// A bad flag or environment variable. Its message is one line.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads the command line and the environment. Returns the configuration, or the text that
/// --help or --version asks for. Throws: UsageError.
std::variant<Config, std::string> parseFlags(int argc, const char* const* argv);

}  // namespace gort::app
