// Command peer serves gort-echo's routes with net/http, written as a Go programmer would,
// so that the two schedulers can be measured under the same load.
package main

import (
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"runtime"
)

var server http.Server

func main() {
	listen := flag.String("listen", "127.0.0.1:8080", "address to listen on")
	root := flag.String("root", "", "folder to serve under /files/")
	scratch := flag.String("scratch", "/var/tmp", "where /disk works")
	version := flag.Bool("version", false, "print the version of Go that built it")
	flag.Parse()
	if *version {
		fmt.Println(runtime.Version())
		return
	}
	log.SetFlags(0)
	if flag.NArg() > 0 {
		log.Fatalf("unexpected argument %q", flag.Arg(0))
	}

	listener, err := net.Listen("tcp", *listen)
	if err != nil {
		log.Fatal(err)
	}
	server.Handler = routes(*root, *scratch)
	log.Printf("listening on %s (%s, GOMAXPROCS=%d)",
		listener.Addr(), runtime.Version(), runtime.GOMAXPROCS(0))
	log.Fatal(server.Serve(listener))
}

func routes(root, scratch string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/", echoOrHead)
	mux.HandleFunc("/echo", echo)
	mux.HandleFunc("/upload", upload)
	mux.Handle("/cpu", calibrate())
	mux.HandleFunc("/block", block)
	mux.Handle("/disk", disk(scratch))
	mux.HandleFunc("/healthz", func(w http.ResponseWriter, _ *http.Request) {
		w.Write([]byte("ok\n"))
	})
	files := http.NotFoundHandler()
	if root != "" {
		files = http.StripPrefix("/files/", http.FileServer(http.Dir(root)))
	}
	mux.Handle("/files/", files)
	return mux
}
