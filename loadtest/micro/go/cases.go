// The cases of ../cases.h.

package main

import (
	"log"
	"os"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	yieldersPerProc = 2
	spawnBatch      = 100
	fanOutTasks     = 64
	fanOutSteps     = 250_000
)

func churn(x uint64, steps int) uint64 {
	for i := 0; i < steps; i++ {
		x ^= x << 13
		x ^= x >> 7
		x ^= x << 17
	}
	return x
}

func yields(count int) {
	yielders := yieldersPerProc * *procs
	var group sync.WaitGroup
	for i := 0; i < yielders; i++ {
		group.Add(1)
		go func(share int) {
			for n := 0; n < share; n++ {
				runtime.Gosched()
			}
			group.Done()
		}((count + i) / yielders)
	}
	group.Wait()
}

func spawns(count int) {
	var group sync.WaitGroup
	finish := func() { group.Done() } // made once, so that Go allocates no closure for each
	for ; count > 0; count -= spawnBatch {
		for i := 0; i < count && i < spawnBatch; i++ {
			group.Add(1)
			go finish()
		}
		group.Wait()
	}
}

func roundTrips(count int) {
	ping, pong := make(chan int), make(chan int)
	var group sync.WaitGroup
	group.Add(2)
	go func() {
		for value := range ping {
			pong <- value + 1
		}
		group.Done()
	}()
	go func() {
		value := 0
		for n := 0; n < count; n++ {
			ping <- value
			value = <-pong
		}
		if value != count {
			log.Fatal("a value was lost")
		}
		close(ping)
		group.Done()
	}()
	group.Wait()
}

func fanOuts(count int) {
	var group sync.WaitGroup
	var results [fanOutTasks]uint64
	for n := 0; n < count; n++ {
		for i := range results {
			group.Add(1)
			go func(i int) {
				results[i] = churn(results[i]+uint64(i)+1, fanOutSteps)
				group.Done()
			}(i)
		}
		group.Wait()
	}
}

func memoryInUse() (bytes float64) {
	status, err := os.ReadFile("/proc/self/status")
	check(err)
	words := strings.Fields(string(status))
	for i, word := range words {
		if word == "RssAnon:" || word == "VmPTE:" {
			kib, err := strconv.ParseFloat(words[i+1], 64)
			check(err)
			bytes += kib * 1024
		}
	}
	return bytes
}

func parkedMemory() figures {
	gate := make(chan int)
	var group sync.WaitGroup
	var arrived atomic.Int64
	park := func() {
		arrived.Add(1)
		<-gate
		group.Done()
	}
	before := memoryInUse()
	for i := 0; i < *parked; i++ {
		group.Add(1)
		go park()
	}
	for arrived.Load() < int64(*parked) {
		runtime.Gosched()
	}
	each := (memoryInUse() - before) / float64(*parked)
	close(gate)
	group.Wait()
	return figures{"bytes": each}
}
