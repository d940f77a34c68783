#pragma once

#include <gort/handlers/routes.h>

#include <cstdlib>
#include <filesystem>
#include <string>

#include "http/harness.h"

namespace gort::handlers::test {

/// gort-echo's routes, with root/ and scratch/ in a folder of the test's own.
class RoutesTest : public http::test::ServerTest {
 protected:
  void SetUp() override {
    std::string name = testing::TempDir() + "gort-test-XXXXXX";
    ASSERT_NE(::mkdtemp(name.data()), nullptr);
    folder_ = name;
    std::filesystem::create_directory(root());
    std::filesystem::create_directory(scratch());
    addRoutes(makeEmpty(options()), {.root = root(), .scratch = scratch()});
    launch();
  }

  virtual http::ServerOptions options() const { return {}; }
  virtual void launch() { start(); }

  void TearDown() override {
    ServerTest::TearDown();
    std::filesystem::remove_all(folder_);
  }

  std::filesystem::path root() const { return folder_ / "root"; }
  std::filesystem::path scratch() const { return folder_ / "scratch"; }

 private:
  std::filesystem::path folder_;
};

}  // namespace gort::handlers::test
