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
#include "support/runtime_test.h"

namespace gort::handlers::test {
namespace {

using namespace http::test;
using namespace std::string_literals;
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

TEST_P(Files, ServesARangeAndIgnoresAMalformedOne) {
  put("digits", "0123456789");
  put("empty", "");
  const std::string huge(30, '9');
  const std::tuple<std::string, std::string, std::string> cases[] = {
      {"bytes=0-0", "bytes 0-0/10", "0"},          {"BYTES= 2-4", "bytes 2-4/10", "234"},
      {"bytes=7-", "bytes 7-9/10", "789"},         {"bytes=9-10", "bytes 9-9/10", "9"},
      {"bytes=8-" + huge, "bytes 8-9/10", "89"},   {"bytes=-3", "bytes 7-9/10", "789"},
      {"bytes=-11", "bytes 0-9/10", "0123456789"},
  };
  Client client(port());
  const auto fetch = [&](const std::string& name, const std::string& range) {
    return client.send(get("/files/" + name, "Range: " + range + "\r\n")).reply();
  };
  for (const auto& [range, contentRange, body] : cases) {
    const Reply reply = fetch("digits", range);
    EXPECT_EQ(std::tuple(reply.status, reply.header("Content-Range"), reply.body),
              std::tuple(206, contentRange, body));
  }
  for (const std::string& range : {"10-"s, "10-20"s, "-0"s, huge + '-'}) {
    const Reply reply = fetch("digits", "bytes=" + range);
    EXPECT_EQ(reply.status, 416) << range;
    EXPECT_EQ(reply.header("Content-Range"), "bytes */10") << range;
  }
  for (const char* range : {"", "bytes=", "bytes=-", "bytes=3", "bytes=4-2", "bytes=a-b",
                            "bytes=--1", "bytes=0-1,4-5", "lines=0-1"}) {
    const Reply reply = fetch("digits", range);
    EXPECT_EQ(reply.status, 200) << range;
    EXPECT_EQ(reply.body, "0123456789") << range;
  }
  EXPECT_EQ(fetch("empty", "bytes=0-").status, 416);
  EXPECT_EQ(fetch("empty", "bytes=-1").status, 200);

  const std::string content = noise(3 << 20);
  put("large", content);
  EXPECT_TRUE(fetch("large", "bytes=12345-").body == content.substr(12345));
}

TEST_P(Files, AnswersConditionsByTheFilesVersion) {
  const auto putDated = [&](const std::string& content) {
    put("next", content);
    const timespec times[2] = {{784'111'777, 0}, {784'111'777, 0}};
    ASSERT_EQ(::utimensat(AT_FDCWD, (root() / "next").c_str(), times, 0), 0);
    fs::rename(root() / "next", root() / "page");
  };
  putDated("one");
  Client client(port());
  const Reply first = client.get("/files/page");
  const std::string tag = first.header("ETag").value_or("");
  const std::string date = "Sun, 06 Nov 1994 08:49:37 GMT";
  const std::string earlier = "Sun, 06 Nov 1994 08:49:36 GMT";
  EXPECT_EQ(first.header("Last-Modified"), date);
  const auto statusWith = [&](const std::string& lines) {
    client.send(get("/files/page", lines + "\r\n"));
    const Reply head = client.replyHead();
    client.read(std::stoul(head.header("Content-Length").value_or("0")));
    return head.status;
  };
  const std::pair<std::string, int> cases[] = {
      {"If-None-Match: " + tag, 304},
      {"if-none-match: \"a\", W/" + tag, 304},
      {"If-None-Match: \"a\"\r\nIf-None-Match: " + tag, 304},
      {"If-None-Match: *\r\nRange: bytes=99-", 304},
      {"If-None-Match: \"a\"\r\nIf-Modified-Since: " + date, 200},
      {"If-Modified-Since: " + date, 304},
      {"If-Modified-Since: Sunday, 06-Nov-94 08:49:37 GMT", 304},
      {"If-Modified-Since: Sun Nov  6 08:49:37 1994", 304},
      {"If-Modified-Since: " + earlier, 200},
      {"If-Modified-Since: yesterday", 200},
      {"If-Modified-Since: " + date + "\r\nIf-Modified-Since: " + date, 200},
      {"If-Match: " + tag + "\r\nIf-Unmodified-Since: " + earlier, 200},
      {"If-Match: W/" + tag, 412},
      {"If-Unmodified-Since: " + date, 200},
      {"If-Unmodified-Since: " + earlier, 412},
      {"Range: bytes=1-\r\nIf-Range: " + tag, 206},
      {"Range: bytes=1-\r\nIf-Range: " + date, 206},
      {"Range: bytes=1-\r\nIf-Range: W/" + tag, 200},
      {"Range: bytes=1-\r\nIf-Range: " + earlier, 200},
  };
  for (const auto& [lines, status] : cases) EXPECT_EQ(statusWith(lines), status) << lines;

  // The same size and date, as after `cp -p`. An older kernel's timestamps move once a tick.
  await([&] {
    putDated("two");
    return statusWith("If-None-Match: " + tag) == 200;
  });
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
  EXPECT_EQ(client.get("/files?q").header("Location"), "/files/?q");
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
  const int last = 10'000 + gort::test::scaled(1000);
  for (int version = 10'001; version <= last && !HasFailure(); ++version) {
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
  std::vector<std::shared_ptr<const SharedReads::Reading>> contents(200);
  run({.procs = 1, .preempt = Preempt::kOff, .handoff = false}, [&] {
    WaitGroup group;
    for (auto& content : contents)
      group.go([&] { content = reads.find(name.data(), Clock::now(), true).reading; });
    group.wait();
  });
  fs::remove(path);
  std::erase(contents, nullptr);  // these met the file when it was not busy
  for (const auto& content : contents) EXPECT_EQ(content->content, "text");
  EXPECT_LT(std::set(contents.begin(), contents.end()).size(), contents.size());
}

TEST(FilesSetUp, NamesARootThatCannotBeOpened) {
  http::Server server;
  EXPECT_THAT([&] { addRoutes(server, {.root = "/dev/null"}); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("--root /dev/null")));
}

}  // namespace
}  // namespace gort::handlers::test
