// The microbenchmarks in Go. It runs one case, and answers in the shape of Google Benchmark's JSON.
package main

import (
	"encoding/json"
	"flag"
	"log"
	"os"
	"runtime"
	"testing"
	"time"
)

type figures map[string]float64

var (
	procs   = flag.Int("procs", 1, "GOMAXPROCS")
	seconds = flag.Float64("seconds", 1, "how long to measure")
	parked  = flag.Int("parked", 1_000_000, "goroutines in the memory case")
)

var cases = map[string]func() figures{
	"yield":            timed(yields),
	"spawn":            timed(spawns),
	"channel":          timed(roundTrips),
	"fanout":           timed(fanOuts),
	"memory":           parkedMemory,
	"sleep-idle":       sleeps(nil, 0),
	"sleep-pure1":      sleeps(pureHog, 1),
	"sleep-pure16":     sleeps(pureHog, 16),
	"sleep-ordinary1":  sleeps(ordinaryHog, 1),
	"sleep-ordinary16": sleeps(ordinaryHog, 16),
	"sleep-locking16":  sleeps(lockingHog, 16),
	"sleep-yielder":    sleeps(yielder, 1),
	"eintr-nanosleep":  interruptions(bareNanosleep),
	"eintr-poll":       interruptions(barePoll),
	"eintr-read":       interruptions(bareRead),
}

func duration() time.Duration { return time.Duration(*seconds * float64(time.Second)) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func timed(body func(count int)) func() figures {
	return func() figures {
		testing.Init()
		check(flag.Set("test.benchtime", duration().String()))
		result := testing.Benchmark(func(b *testing.B) {
			body(b.N/10 + 1)
			b.ResetTimer()
			body(b.N)
		})
		return figures{"real_time": float64(result.T.Nanoseconds()) / float64(result.N)}
	}
}

func main() {
	flag.Parse()
	run, known := cases[flag.Arg(0)]
	if !known {
		log.Fatalf("no such case: %q", flag.Arg(0))
	}
	runtime.GOMAXPROCS(*procs)
	check(json.NewEncoder(os.Stdout).Encode(map[string][]figures{"benchmarks": {run()}}))
}
