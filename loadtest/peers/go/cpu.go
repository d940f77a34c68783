package main

import (
	"fmt"
	"math"
	"net/http"
	"runtime"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

// A workload does so many steps, or fewer if stop is set. It never looks at a clock.
type workload func(steps int, stop *atomic.Bool) (checksum uint64)

type calibrated struct {
	run        workload
	stepsPerMs float64
}

// cpu serves /cpu. Go keeps no CPU time or preemption count for a goroutine, so neither is reported.
type cpu map[string]calibrated

func (kinds cpu) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	ms, ok := number(w, r, "ms", maxMillis)
	if !ok {
		return
	}
	name := r.URL.Query().Get("kind")
	if name == "" {
		name = "loop"
	}
	kind, ok := kinds[name]
	if !ok {
		http.Error(w, "kind must be loop, calls, hash or alloc", http.StatusBadRequest)
		return
	}

	var stop atomic.Bool
	go func() {
		<-r.Context().Done() // the client has gone, or this handler has returned
		stop.Store(true)
	}()
	start := time.Now()
	checksum := kind.run(int(ms*kind.stepsPerMs), &stop)
	if stop.Load() {
		panic(http.ErrAbortHandler)
	}
	reply(w, map[string]any{
		"kind":     name,
		"ms":       ms,
		"checksum": fmt.Sprintf("%016x", checksum),
		"wall_ms":  millisSince(start),
	})
}

func calibrate() cpu {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	kinds := cpu{}
	for name, run := range map[string]workload{"loop": loop, "calls": calls, "hash": hash, "alloc": alloc} {
		steps := 1
		for cost(run, steps) < 4*time.Millisecond {
			steps *= 2
		}
		// The quickest try is the one that was disturbed least.
		best := math.Inf(1)
		for try := 0; try < 3; try++ {
			best = math.Min(best, cost(run, steps).Seconds()*1000)
		}
		kinds[name] = calibrated{run, float64(steps) / best}
	}
	return kinds
}

func cost(run workload, steps int) time.Duration {
	before := threadTime()
	run(steps, new(atomic.Bool))
	return threadTime() - before
}

func threadTime() time.Duration {
	const clockThreadCPUTimeID = 3
	var now syscall.Timespec
	syscall.RawSyscall(syscall.SYS_CLOCK_GETTIME, clockThreadCPUTimeID, uintptr(unsafe.Pointer(&now)), 0)
	return time.Duration(now.Nano())
}
