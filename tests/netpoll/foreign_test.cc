// Unix sockets, and the descriptors of other libraries.
#include <fcntl.h>
#include <gort/net.h>

#include <filesystem>
#include <fstream>

#include "support/runtime_test.h"

namespace gort::test {
namespace {

TEST(UnixSockets, ServeReplaceOnlyAStaleFileAndRemoveTheirOwn) {
  const std::string path = testing::TempDir() + "gort " + std::to_string(::getpid()) + ".sock";
  runToEnd({}, [&] {
    for (const std::string& name : {"unix:" + path, "unix:@" + path}) {
      (void)net::listen(name).value();  // leaves its file behind
      net::Listener listener = net::listen(name).value();
      EXPECT_EQ(listener.address().toString(), name);
      net::Conn client = net::dial(name).value();
      net::Conn served = listener.accept().value();
      EXPECT_EQ(served.peerAddress().toString(), "unix:");
      auto reader = async([&] {
        char bytes[8];
        return std::string(bytes, served.read(bytes).value());
      });
      client.write("hello").value();
      EXPECT_EQ(reader.get(), "hello");
      EXPECT_EQ(net::listen(name).error(), std::errc::address_in_use);
      listener.close();
      EXPECT_FALSE(std::filesystem::exists(path));
    }
    std::ofstream(path) << "no socket";
    EXPECT_EQ(net::listen("unix:" + path).error(), std::errc::address_in_use);
    EXPECT_TRUE(std::filesystem::remove(path));
    EXPECT_EQ(net::listen("unix:").error(), std::errc::invalid_argument);
    EXPECT_EQ(net::listen("unix:" + std::string(108, 'a')).error(), std::errc::filename_too_long);
  });
}

GORT_AT_EVERY_P_COUNT(Poll);

TEST_P(Poll, ParksOnAnyDescriptorsAndKeepsNoThread) {
  run([] {
    int quiet[2], busy[2];
    ASSERT_EQ(::pipe(quiet) | ::pipe(busy), 0);
    const std::vector<pollfd> wanted{
        {quiet[0], POLLIN, 0}, {-1, POLLIN, 0}, {busy[0], POLLPRI, 0}, {busy[0], POLLIN, 0}};
    auto files = wanted;
    EXPECT_EQ(net::poll(files, 1ms).error(), std::errc::timed_out);
    std::stop_source stop;
    auto stopped = async([&] { return net::poll(files, stop.get_token()).error(); });
    sleep(1ms);
    stop.request_stop();
    EXPECT_EQ(stopped.get(), std::errc::operation_canceled);

    WaitGroup group;
    for (int i = 0; i < 200; ++i) {
      group.go([own = wanted]() mutable {
        EXPECT_EQ(net::poll(own).value(), 1U);
        EXPECT_EQ(own[3].revents, POLLIN);
      });
    }
    await([] { return snapshot().states.waiting == 200; });
    ASSERT_EQ(::write(busy[1], "x", 1), 1);
    group.wait();
    EXPECT_EQ(net::poll(files, 0s).value(), 1U) << "it is level-triggered";
    for (const int fd : {quiet[0], quiet[1], busy[0], busy[1]}) ::close(fd);
  });
}

}  // namespace
}  // namespace gort::test
