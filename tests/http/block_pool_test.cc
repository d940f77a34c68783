#include "block_pool.h"

#include <gtest/gtest.h>

#include <vector>

namespace gort::http::detail {
namespace {

void takeAndReturn(std::size_t count, std::size_t size) {
  std::vector<Block> blocks;
  while (blocks.size() < count) blocks.emplace_back(size);
}

TEST(BlockPool, ReusesABlockOfTheSameClass) {
  const char* first = Block(100'000).data();
  const Block second(128 << 10);
  EXPECT_EQ(second.data(), first);
  EXPECT_EQ(second.size(), 128U << 10);
}

TEST(BlockPool, KeepsNoMoreThanItsCap) {
  takeAndReturn(2 * kSmallCacheBytes / kSmallestBlock, kSmallestBlock);
  takeAndReturn(2 * kLargeCacheBytes / kLargestCachedBlock, kLargestCachedBlock);
  const std::size_t cached = cachedBytes();
  EXPECT_GE(cached, kLargeCacheBytes - kLargestCachedBlock);
  EXPECT_LE(cached, kSmallCacheBytes + kLargeCacheBytes);
  takeAndReturn(1, kLargestCachedBlock + 1);
  EXPECT_EQ(cachedBytes(), cached);
}

TEST(BlockPool, ASolePMayKeepAllTheSmallBlocks) {
  takeAndReturn(2 * kSmallCacheBytes / kSmallestBlock, kSmallestBlock);
  EXPECT_GE(cachedBytes() - cachedLargeBytes(), kSmallCacheBytes);
}

TEST(BlockPool, MakesRoomForASizeThatHasBecomePopular) {
  takeAndReturn(2 * kLargeCacheBytes / kLargestCachedBlock, kLargestCachedBlock);
  takeAndReturn(2, 1 << 20);
  const std::size_t cached = cachedBytes();
  const Block block(1 << 20);
  EXPECT_EQ(cachedBytes(), cached - block.size());
}

TEST(BlockPool, ThrowsWhenTheSystemRefuses) {
  EXPECT_THROW(Block{std::size_t{1} << 60}, std::bad_alloc);
  EXPECT_THROW(Block{SIZE_MAX}, std::bad_alloc);
}

}  // namespace
}  // namespace gort::http::detail
