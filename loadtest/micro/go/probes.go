// The cases of ../gort_probes.cc.

package main

import (
	"os"
	"os/exec"
	"runtime"
	"sort"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
	"unsafe"
)

const (
	sleepLength       = 200 * time.Microsecond
	stepsBetweenCalls = 20_000
	hogsBesideCalls   = 4
	stepsInLock       = 50_000
)

// A neighbour returns what it computed, so that the compiler keeps the work.
type neighbour func(stop *atomic.Bool) any

func pureHog(stop *atomic.Bool) any {
	x := uint64(1)
	for !stop.Load() {
		x = churn(x, 100)
	}
	return x
}

func ordinaryHog(stop *atomic.Bool) any {
	var text string
	for n := 0; !stop.Load(); n++ {
		text = "a string too long to be kept inline: " + strconv.Itoa(n)
	}
	return text
}

var shared sync.Mutex

func lockingHog(stop *atomic.Bool) any {
	x := uint64(1)
	for !stop.Load() {
		x = churn(x, stepsInLock)
		shared.Lock()
		x = churn(x, stepsInLock)
		shared.Unlock()
	}
	return x
}

func yielder(stop *atomic.Bool) any {
	for !stop.Load() {
		runtime.Gosched()
	}
	return nil
}

func beside(other neighbour, count int, sample func()) {
	var stop atomic.Bool
	var started, group sync.WaitGroup
	started.Add(count)
	group.Add(count)
	for i := 0; i < count; i++ {
		go func() {
			started.Done()
			other(&stop)
			group.Done()
		}()
	}
	started.Wait()
	end := time.Now().Add(duration())
	for sample(); time.Now().Before(end); {
		sample()
	}
	stop.Store(true)
	group.Wait()
}

func sleeps(other neighbour, count int) func() figures {
	return func() figures {
		late := make([]float64, 0, duration()/sleepLength+2)
		beside(other, count, func() {
			start := time.Now()
			time.Sleep(sleepLength)
			shared.Lock()
			late = append(late, float64(time.Since(start)-sleepLength))
			shared.Unlock()
		})
		sort.Float64s(late)
		n := len(late)
		return figures{"p50": late[n/2], "p99": late[n*99/100], "samples": float64(n)}
	}
}

// The descriptors of a running `cat`. RawSyscall is Go's way to call without telling the scheduler.
type cat struct{ input, output uintptr }

func bareNanosleep(cat) syscall.Errno {
	length := syscall.Timespec{Nsec: 100_000}
	_, _, errno := syscall.RawSyscall(syscall.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&length)), 0, 0)
	return errno
}

func barePoll(c cat) syscall.Errno {
	silent := struct {
		fd              int32
		events, revents int16
	}{fd: int32(c.output), events: syscall.EPOLLIN}
	_, _, errno := syscall.RawSyscall(syscall.SYS_POLL, uintptr(unsafe.Pointer(&silent)), 1, 1)
	return errno
}

func bareRead(c cat) syscall.Errno {
	var b byte
	_, _, errno := syscall.RawSyscall(syscall.SYS_WRITE, c.input, uintptr(unsafe.Pointer(&b)), 1)
	if errno != 0 {
		check(errno)
	}
	_, _, errno = syscall.RawSyscall(syscall.SYS_READ, c.output, uintptr(unsafe.Pointer(&b)), 1)
	return errno
}

var churned uint64 = 1

func interruptions(call func(cat) syscall.Errno) func() figures {
	return func() figures {
		childInput, input, err := os.Pipe()
		check(err)
		output, childOutput, err := os.Pipe()
		check(err)
		child := exec.Command("cat")
		child.Stdin, child.Stdout = childInput, childOutput
		check(child.Start())
		pipes := cat{input.Fd(), output.Fd()} // Fd makes them blocking

		var calls, interrupted float64
		beside(ordinaryHog, hogsBesideCalls, func() {
			churned = churn(churned, stepsBetweenCalls)
			calls++
			if errno := call(pipes); errno == syscall.EINTR {
				interrupted++
			} else if errno != 0 {
				check(errno)
			}
		})
		check(input.Close())
		check(child.Wait())
		check(output.Close())
		return figures{"samples": calls, "interrupted": interrupted}
	}
}
