//go:build go1.24

package main

import "net/http"

// Before Go 1.24 the standard library has no HTTP/2 without TLS.
func init() {
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
}
