-- Ends wrk's output with one line of JSON. It hooks no request or reply, so wrk loses no speed.
function done(summary)
  local e = summary.errors
  io.write(string.format('{"requests": %d, "seconds": %f, "errors": %d}\n', summary.requests,
                         summary.duration / 1e6, e.connect + e.read + e.write + e.status + e.timeout))
end
