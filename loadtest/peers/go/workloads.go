package main

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"sync"
	"sync/atomic"
)

const seed = 0x9e3779b97f4a7c15

// loop makes no call (the load is an intrinsic), so only a signal can preempt it.
func loop(steps int, stop *atomic.Bool) uint64 {
	x := uint64(seed)
	for i := 0; i < steps && !stop.Load(); i++ {
		x ^= x << 13
		x ^= x >> 7
		x ^= x << 17
	}
	return x
}

// calls passes a prologue check at each step. Go leaves the check out of leaves, hence two levels.
func calls(steps int, stop *atomic.Bool) uint64 {
	x := uint64(seed)
	for i := 0; i < steps && !stop.Load(); i++ {
		x = mixTwice(x)
	}
	return x
}

//go:noinline
func mixTwice(x uint64) uint64 { return mix(mix(x)) }

//go:noinline
func mix(x uint64) uint64 { return (x^x>>31)*seed + 1 }

func hash(steps int, stop *atomic.Bool) uint64 {
	var block [4096]byte
	for i := 0; i < steps && !stop.Load(); i++ {
		digest := sha256.Sum256(block[:])
		copy(block[:], digest[:])
	}
	return binary.LittleEndian.Uint64(block[:])
}

var shared = struct {
	sync.Mutex
	words map[string]string
}{words: map[string]string{}}

// alloc makes nine entries in a map of its own for each one in the map that all requests share.
func alloc(steps int, stop *atomic.Bool) uint64 {
	const private, locked = 72, 8
	x := uint64(seed)
	for i := 0; i < steps && !stop.Load(); i++ {
		words := map[string]string{}
		x = addWords(words, private, x) + uint64(len(words))
		shared.Lock()
		x = addWords(shared.words, locked, x)
		shared.Unlock()
	}
	return x
}

func addWords(words map[string]string, count int, x uint64) uint64 {
	for i := 0; i < count; i++ {
		x = mix(x)
		words["key-"+strconv.FormatUint(x>>54, 10)] = "value-" + strconv.FormatUint(x, 16)
	}
	return x
}
