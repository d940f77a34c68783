package main

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"syscall"
	"time"
)

const maxDiskKiB = 64 << 10

// block sleeps in the kernel. time.Sleep would only park the goroutine, and need no handoff.
func block(w http.ResponseWriter, r *http.Request) {
	ms, ok := number(w, r, "ms", maxMillis)
	if !ok {
		return
	}
	start := time.Now()
	left := syscall.NsecToTimespec(int64(ms * 1e6))
	for syscall.Nanosleep(&left, &left) == syscall.EINTR {
	}
	reply(w, map[string]any{"ms": ms, "wall_ms": millisSince(start)})
}

func disk(scratch string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		kb, ok := number(w, r, "kb", maxDiskKiB)
		if !ok {
			return
		}
		start := time.Now()
		if err := writeAndReadBack(scratch, int(kb*1024)); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		reply(w, map[string]any{"kb": kb, "wall_ms": millisSince(start)})
	}
}

func writeAndReadBack(folder string, size int) error {
	file, err := openUnnamed(folder)
	if err != nil {
		return err
	}
	defer file.Close()
	written := bytes.Repeat([]byte{'g'}, size)
	if _, err := file.Write(written); err != nil {
		return err
	}
	if err := syscall.Fdatasync(int(file.Fd())); err != nil {
		return err
	}
	read := make([]byte, size)
	if _, err := file.ReadAt(read, 0); err != nil {
		return err
	}
	if !bytes.Equal(read, written) {
		return errors.New("the file read back differently")
	}
	return nil
}

func openUnnamed(folder string) (*os.File, error) {
	const oTmpfile = 0x400000 | syscall.O_DIRECTORY // package syscall lacks O_TMPFILE
	if file, err := os.OpenFile(folder, os.O_RDWR|oTmpfile, 0o600); err == nil {
		return file, nil
	}
	file, err := os.CreateTemp(folder, "go-peer")
	if err == nil {
		os.Remove(file.Name())
	}
	return file, err
}

func millisSince(start time.Time) float64 {
	return float64(time.Since(start).Microseconds()) / 1000
}
