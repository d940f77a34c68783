#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <set>

#include "handlers/fixture.h"
#include "shared_reads.h"

namespace gort::handlers::test {
namespace {

using namespace http::test;
namespace fs = std::filesystem;

class Files : public RoutesTest {
 protected:
  void put(const std::string& name, const std::string& content) {
    fs::create_directories((root() / name).parent_path());
    std::ofstream(root() / name, std::ios::binary) << content;
  }
};
INSTANTIATE_TEST_SUITE_P(At, Files, testing::Values(1, 2, 8), procsName);

TEST_P(Files, ServesBytesAndTypeAndTheSameLengthToHead) {
  const std::string content = noise(5 << 20);
  put("a.b/Photo.JPG", content);
  put("a.b/empty", "");
  Client client(port());
  const Reply head =
      client.send("HEAD /files/a.b/Photo.JPG HTTP/1.1\r\nHost: h\r\n\r\n").replyHead();
  const Reply reply = client.get("/files/a.b/Photo.JPG");
  EXPECT_TRUE(reply.body == content);
  EXPECT_EQ(reply.header("Content-Type"), "image/jpeg");
  EXPECT_EQ(head.header("Content-Length"), reply.header("Content-Length"));
  EXPECT_EQ(client.get("/files/a.b/empty").header("Content-Type"), "application/octet-stream");
  EXPECT_EQ(client.send(post("/files/a.b/empty", "x")).reply().status, 405);
}

TEST_P(Files, DecodesANameOnce) {
  Client client(port());
  for (const auto& [name, encoded] :
       {std::pair("a b.txt", "a%20b.txt"), std::pair("a+b.txt", "a+b.txt"),
        std::pair("100%.txt", "100%25.txt"), std::pair("%41.txt", "%2541.txt"),
        std::pair("café.txt", "caf%C3%A9.txt")}) {
    put(name, name);
    EXPECT_EQ(client.get(std::string("/files/") + encoded).body, name);
  }
}

TEST_P(Files, ServesADirectoryByItsIndex) {
  put("index.html", "top");
  put("a\r\nb/index.html", "inner");
  put("bare/file", "");
  Client client(port());
  EXPECT_EQ(client.get("/files").header("Location"), "/files/");
  EXPECT_EQ(client.get("/files/").body, "top");
  EXPECT_EQ(client.get("http://other/files/a%0D%0Ab?q").header("Location"), "/files/a%0D%0Ab/?q");
  EXPECT_EQ(client.get("/files/a%0D%0Ab/").header("Content-Type"), "text/html; charset=utf-8");
  EXPECT_EQ(client.get("/files/bare/").status, 404);
}

TEST_P(Files, StaysUnderTheRoot) {
  put("../secret", "secret");
  put(".env", "secret");
  put("dir/.git/config", "secret");
  put("dir/public", "public");
  fs::create_symlink("../secret", root() / "up");
  fs::create_symlink(root().parent_path(), root() / "absolute");
  fs::create_symlink("loop", root() / "loop");
  fs::create_symlink("../dir/public", root() / "dir/inside");
  ASSERT_EQ(::mkfifo((root() / "fifo").c_str(), 0600), 0);

  Client client(port());
  EXPECT_EQ(client.get("/files/dir/inside").body, "public");
  const std::pair<std::string, int> cases[] = {
      {"../secret", 404},
      {"%2e%2e%2Fsecret", 404},
      {"dir/../../secret", 404},
      {"%252e%252e/secret", 404},
      {"..\\secret", 404},
      {".env", 404},
      {"dir/%2Egit/config", 404},
      {"dir/public/", 404},
      {std::string(5000, 'a'), 404},
      {"dir/public%00.txt", 400},
      {"up", 403},
      {"absolute/secret", 403},
      {"/secret", 403},
      {"loop", 403},
      {"fifo", 403},
  };
  for (const auto& [path, status] : cases) {
    EXPECT_EQ(client.get("/files/" + path).status, status) << path;
  }
}

TEST_P(Files, OpensASmallFileOnce) {
  put("dir/page", "text");
  const int watch = ::inotify_init1(IN_NONBLOCK);
  ASSERT_GE(::inotify_add_watch(watch, (root() / "dir/page").c_str(), IN_OPEN), 0);
  Client client(port());
  for (const bool opens : {true, false, false}) {
    EXPECT_EQ(client.get("/files/dir/page").body, "text");
    inotify_event event{};
    EXPECT_EQ(::read(watch, &event, sizeof event) > 0, opens);
  }
  ::close(watch);
}

TEST_P(Files, ShowsEveryChangeAtTheNextRequest) {
  Client client(port());
  const auto fetch = [&] { return client.get("/files/dir/page"); };
  for (const char* content : {"one", "two", "longer", "", "last"}) {
    put("dir/page", content);
    EXPECT_EQ(fetch().body, content);
  }

  const int file = ::open((root() / "dir/page").c_str(), O_RDWR);
  auto* mapped = static_cast<char*>(::mmap(nullptr, 4, PROT_WRITE, MAP_SHARED, file, 0));
  ASSERT_NE(mapped, MAP_FAILED);
  for (const char* content : {"fast", "past"}) {  // the second write changes no timestamp
    mapped[0] = content[0];
    EXPECT_EQ(fetch().body, content);
  }
  ::munmap(mapped, 4);
  ::close(file);

  put("next", "anew");
  fs::rename(root() / "next", root() / "dir/page");
  EXPECT_EQ(fetch().body, "anew");
  fs::rename(root() / "dir", root() / "old");
  put("dir/page", "twin");
  EXPECT_EQ(fetch().body, "twin");
  fs::remove(root() / "dir/page");
  EXPECT_EQ(fetch().status, 404);
}

TEST_P(Files, ShowsEveryChangeWhileOthersAskForTheSameFile) {
  put("page", "00000");
  const int file = ::open((root() / "page").c_str(), O_WRONLY);
  std::vector<std::jthread> crowd(4);
  for (std::jthread& thread : crowd) {
    thread = std::jthread([this](const std::stop_token& stop) {
      Client client(port());
      while (!stop.stop_requested()) EXPECT_EQ(client.get("/files/page").body.size(), 5U);
    });
  }
  Client client(port());
  for (int version = 10'000; version < 11'000 && !HasFailure(); ++version) {
    const std::string content = std::to_string(version);
    EXPECT_EQ(::pwrite(file, content.data(), content.size(), 0), 5);
    EXPECT_EQ(client.get("/files/page").body, content);
  }
  ::close(file);
}

TEST_P(Files, RefusesAFileItHasServedOnceThatLeavesTheRoot) {
  Client client(port());
  for (const auto& [moved, name] : {std::pair("dir", "dir/page"), std::pair("top", "top")}) {
    put(name, "text");
    EXPECT_EQ(client.get(std::string("/files/") + name).body, "text");
    fs::rename(root() / moved, scratch() / moved);
    fs::create_symlink(scratch() / moved, root() / moved);
    EXPECT_EQ(client.get(std::string("/files/") + name).status, 403) << name;
  }
}

TEST_P(Files, KeepsManyFilesApartOnFewDescriptors) {
  constexpr int kFiles = 300;
  const auto descriptors = [] {
    return std::distance(fs::directory_iterator("/proc/self/fd"), {});
  };
  for (int i = 0; i < kFiles; ++i) put(std::to_string(i), std::to_string(i));
  const auto before = descriptors();
  std::vector<std::jthread> clients(4);
  for (std::jthread& thread : clients) {
    thread = std::jthread([this] {
      Client client(port());
      for (int i = 0; i < kFiles; ++i) {
        EXPECT_EQ(client.get("/files/" + std::to_string(i)).body, std::to_string(i));
      }
    });
  }
  clients.clear();
  EXPECT_LT(descriptors() - before, kFiles / 3);
}

TEST_P(Files, ClosesTheConnectionIfAFileShrinks) {
  constexpr std::uintmax_t kSize = std::uintmax_t{5} << 30;
  put("sparse", "");
  fs::resize_file(root() / "sparse", kSize);
  Client client(port());
  EXPECT_EQ(client.send(get("/files/sparse")).replyHead().header("Content-Length"),
            std::to_string(kSize));
  fs::resize_file(root() / "sparse", 0);
  EXPECT_LT(client.rest().size(), kSize);
}

TEST(SharedReads, RequestsThatAreReadyTogetherShareAReading) {
  std::string path = testing::TempDir() + "gort-test-XXXXXX";
  const File file(::mkstemp(path.data()));
  ASSERT_EQ(::write(file.get(), "text", 4), 4);
  SharedReads reads(testing::TempDir());
  std::string name = fs::path(path).filename();
  std::vector<std::shared_ptr<const std::string>> contents(200);
  run({.procs = 1, .preempt = Preempt::kOff, .handoff = false}, [&] {
    WaitGroup group;
    for (auto& content : contents) group.go([&] { content = reads.find(name.data()).content; });
    group.wait();
  });
  fs::remove(path);
  std::erase(contents, nullptr);  // these met the file when it was not busy
  for (const auto& content : contents) EXPECT_EQ(*content, "text");
  EXPECT_LT(std::set(contents.begin(), contents.end()).size(), contents.size());
}

TEST(FilesSetUp, NamesARootThatCannotBeOpened) {
  http::Server server;
  EXPECT_THAT([&] { addRoutes(server, {.root = "/dev/null"}); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("--root /dev/null")));
}

}  // namespace
}  // namespace gort::handlers::test
