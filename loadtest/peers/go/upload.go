package main

import (
	"fmt"
	"io"
	"net/http"
)

// The same as gort-echo's, where io.Copy would take 32 KiB or less.
const pieceSize = 256 << 10

func upload(w http.ResponseWriter, r *http.Request) {
	// The wrapper hides Discard's own ReadFrom, which has a smaller buffer.
	size, err := io.CopyBuffer(struct{ io.Writer }{io.Discard}, r.Body, make([]byte, pieceSize))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	fmt.Fprintf(w, "{\"bytes_received\": %d}\n", size)
}

func echoEachPiece(w http.ResponseWriter, r *http.Request) {
	// Without it, the first write ends the reading. Go has it from 1.21 on.
	if duplex, ok := w.(interface{ EnableFullDuplex() error }); !ok || duplex.EnableFullDuplex() != nil {
		http.Error(w, "this Go has no full duplex", http.StatusNotImplemented)
		return
	}
	piece := make([]byte, pieceSize)
	for {
		size, err := r.Body.Read(piece)
		w.Write(piece[:size])
		w.(http.Flusher).Flush()
		if err != nil {
			return
		}
	}
}
