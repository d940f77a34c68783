package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
)

const maxMillis = 600_000

// number reads a query parameter from 0 to limit. Failing that, it answers 400.
func number(w http.ResponseWriter, r *http.Request, name string, limit float64) (float64, bool) {
	value, err := strconv.ParseFloat(r.URL.Query().Get(name), 64)
	if err == nil && value >= 0 && value <= limit {
		return value, true
	}
	http.Error(w, fmt.Sprintf("%s must be a number from 0 to %.0f", name, limit), http.StatusBadRequest)
	return 0, false
}

func reply(w http.ResponseWriter, fields map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	json.NewEncoder(w).Encode(fields)
}
