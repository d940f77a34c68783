#include <gmock/gmock.h>
#include <gort/tls.h>

#include "netpoll/pair.h"

namespace gort::test {
namespace {

using testing::HasSubstr;

GORT_AT_EVERY_P_COUNT(Tls);

struct Keys {
  tls::Identity identity{GORT_TEST_PEM};
  tls::Trust trust{GORT_TEST_PEM};
};

/// Both ends of a handshake, whether or not it has worked.
struct TlsPair {
  explicit TlsPair(const Keys& keys, const std::string& host = "localhost") {
    auto accepting = async([&] { server = tls::Stream::accept(tcp.server, keys.identity); });
    client = tls::Stream::connect(tcp.client, keys.trust, host);
  }
  Pair tcp;
  Result<tls::Stream> client = std::errc::not_connected;
  Result<tls::Stream> server = std::errc::not_connected;
};

std::string readToAlert(tls::Stream& stream) {
  std::string all;
  char bytes[5000];
  while (const std::size_t got = stream.read(bytes).value()) all.append(bytes, got);
  return all;
}

TEST_P(Tls, OneGoroutineReadsWhileAnotherWrites) {
  std::string bytes;
  for (int i = 0; i < scaled(1'000'000); ++i) bytes += std::to_string(i);
  run([&] {
    TlsPair pair{Keys()};
    WaitGroup group;
    for (tls::Stream* stream : {&*pair.client, &*pair.server}) {
      group.go([&, stream] { EXPECT_TRUE(stream->write(bytes) && stream->shutdownWrite()); });
      group.go([&, stream] { EXPECT_TRUE(readToAlert(*stream) == bytes); });
    }
    group.wait();
  });
}

// Goroutines move between threads, and each thread's error queue sees both kinds.
TEST_P(Tls, FailuresKeepTheirOwnCausesInACrowdOfHandshakes) {
  const Keys keys;
  run([&] {
    // The first use of a trusted certificate fills a cache in it. OpenSSL publishes that by an
    // atomic, which TSan cannot see in a library that was built without it.
    ASSERT_TRUE(TlsPair(keys).client);
    WaitGroup group;
    for (int i = 0; i < scaled(40); ++i) {
      group.go([&, i] {
        TlsPair pair(keys, i % 2 == 0 ? "localhost" : "127.0.0.1");
        EXPECT_TRUE(pair.client->write("ok") && pair.client->shutdownWrite());
        EXPECT_EQ(readToAlert(*pair.server), "ok");
      });
      group.go([&, i] {
        const TlsPair pair(keys, i % 2 == 0 ? "other.test" : "127.0.0.2");
        EXPECT_THAT(pair.client.error().message(),
                    HasSubstr(i % 2 == 0 ? "hostname mismatch" : "IP address mismatch"));
        EXPECT_THAT(pair.server.error().message(), HasSubstr("alert bad certificate"));
      });
    }
    group.wait();
  });
}

TEST_P(Tls, ReadsGoOnAfterADeadlineAndWritesAfterATruncation) {
  run([&] {
    TlsPair pair{Keys()};
    char bytes[2];
    EXPECT_EQ(pair.server->tryRead(bytes).error(), std::errc::operation_would_block);
    EXPECT_EQ(pair.server->read(bytes, 1ms).error(), std::errc::timed_out);
    pair.client->write("abc").value();
    EXPECT_EQ(pair.server->read(bytes).value(), 2U);
    EXPECT_TRUE(pair.server->waitReadable()) << "the third byte is inside OpenSSL";
    EXPECT_EQ(pair.server->tryRead(bytes).value(), 1U);
    EXPECT_EQ(pair.server->waitReadable(1ms).error(), std::errc::timed_out);

    pair.tcp.client.shutdownWrite().value();
    EXPECT_EQ(pair.server->read(bytes).error(), tls::Errc::kTruncated);
    EXPECT_TRUE(pair.server->write("still") && pair.server->shutdownWrite());
    EXPECT_EQ(readToAlert(*pair.client), "still");
  });
}

TEST_P(Tls, HalfARecordIsNotReadable) {
  run([&] {
    TlsPair pair{Keys()};
    pair.tcp.client.write("\x17\x03").value();
    char byte = 0;
    EXPECT_EQ(pair.server->read({&byte, 1}, 5ms).error(), std::errc::timed_out);
    EXPECT_EQ(pair.server->waitReadable(1ms).error(), std::errc::timed_out);
  });
}

TEST_P(Tls, NoWriteFollowsOneThatWasCut) {
  run([&] {
    TlsPair pair{Keys()};
    const std::string part(1 << 20, 'a');
    while (pair.server->write(part, 5ms)) {
    }
    auto reading = async([&] { return readAll(pair.tcp.client); });
    EXPECT_EQ(pair.server->write("b").error(), std::errc::timed_out);
    pair.tcp.server.close();
  });
}

TEST_P(Tls, NamesWhatIsWrongWithThePeer) {
  Keys keys;
  run([&] {
    Pair silent;
    EXPECT_EQ(tls::Stream::accept(silent.server, keys.identity, 5ms).error(), std::errc::timed_out);
    Pair plain;
    plain.server.write("H").value();
    EXPECT_EQ(tls::Stream::connect(plain.client, keys.trust, "a").error(), tls::Errc::kNotTls);
    keys.trust = tls::Trust();
    EXPECT_THAT(TlsPair(keys).client.error().message(), HasSubstr("self-signed"));
  });
  EXPECT_THAT([] { tls::Trust("/nowhere"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("cannot read /nowhere")));
}

}  // namespace
}  // namespace gort::test
