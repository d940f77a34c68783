package main

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httputil"
	"strconv"
)

const maxBody = 64 << 20

// echo reads the whole body first: before Go 1.21, net/http cannot read once it has written.
func echo(w http.ResponseWriter, r *http.Request) {
	if r.URL.RawQuery == "duplex=true" {
		echoEachPiece(w, r)
		return
	}
	if r.ContentLength == 0 {
		return
	}
	var body bytes.Buffer
	if r.ContentLength > 0 && r.ContentLength <= maxBody {
		body.Grow(int(r.ContentLength) + bytes.MinRead)
	}
	if _, err := body.ReadFrom(http.MaxBytesReader(w, r.Body, maxBody)); err != nil {
		status := http.StatusBadRequest
		if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
			status = http.StatusRequestEntityTooLarge
		}
		http.Error(w, err.Error(), status)
		return
	}
	w.Header()["Content-Type"] = r.Header["Content-Type"] // nil turns sniffing off
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	w.Write(body.Bytes())
}

func echoOrHead(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength != 0 {
		echo(w, r)
		return
	}
	head, err := httputil.DumpRequest(r, false)
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	w.Write(head)
}
