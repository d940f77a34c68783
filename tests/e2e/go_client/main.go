// Command client uses gort-echo at the https URL that it is given, as Go programs do, and prints
// "passed" if all goes well. SSL_CERT_FILE names the root.
package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"sync"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func require(holds bool, what string) {
	if !holds {
		log.Fatal("wrong: ", what)
	}
}

func bodyOf(reply *http.Response) []byte {
	defer reply.Body.Close()
	require(reply.ProtoMajor == 2 && reply.StatusCode == 200, reply.Proto+" "+reply.Status)
	return must(io.ReadAll(reply.Body))
}

func echoManyAtOnce(site string) {
	var all sync.WaitGroup
	for i := 0; i < 100; i++ {
		all.Add(1)
		go func(body []byte) {
			defer all.Done()
			reply := must(http.Post(site+"/echo", "text/plain", bytes.NewReader(body)))
			require(bytes.Equal(bodyOf(reply), body), "an echo")
		}(bytes.Repeat([]byte(fmt.Sprint(i, " ")), 10*i*i))
	}
	all.Wait()
}

func takeTurns(site string) {
	from, to := io.Pipe()
	request := must(http.NewRequest("POST", site+"/echo?duplex=true", from))
	request.Trailer = http.Header{"X-Sum": {"7"}}
	reply := must(http.DefaultClient.Do(request))
	for _, word := range []string{"one", "two"} {
		must(io.WriteString(to, word))
		back := make([]byte, len(word))
		must(io.ReadFull(reply.Body, back))
		require(string(back) == word, "a piece")
	}
	to.Close()
	require(len(bodyOf(reply)) == 0 && reply.Trailer.Get("X-Sum") == "7", "the trailer")
}

func giveUpOnOne(site string) {
	wanted, cancel := context.WithCancel(context.Background())
	request := must(http.NewRequestWithContext(wanted, "GET", site+"/bytes/4g", nil))
	must(io.CopyN(io.Discard, must(http.DefaultClient.Do(request)).Body, 1<<20))
	cancel()
}

func main() {
	site := os.Args[1]
	require(bytes.Contains(bodyOf(must(http.Get(site+"/gzip"))), []byte(`"gzipped": true`)), "gzip")
	giveUpOnOne(site)
	echoManyAtOnce(site)
	takeTurns(site)
	fmt.Println("passed")
}
