#include <cstdio>
#include <cstdlib>
#include <exception>

#include "app.h"
#include "flags.h"

int main(int argc, char** argv) {
  using namespace gort::app;
  constexpr int kBadUsage = 2;
  try {
    const auto parsed = parseFlags(argc, argv);
    if (const auto* config = std::get_if<Config>(&parsed)) serve(*config);
    std::fputs(std::get<std::string>(parsed).c_str(), stdout);
    return EXIT_SUCCESS;
  } catch (const UsageError& error) {
    printFatal(error.what());
    return kBadUsage;
  } catch (const std::exception& error) {
    printFatal(error.what());
    return EXIT_FAILURE;
  }
}
