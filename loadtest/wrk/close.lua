-- Opens a connection for each request.
-- Usage: wrk -s loadtest/wrk/close.lua http://127.0.0.1:8080/echo
wrk.headers["Connection"] = "close"
