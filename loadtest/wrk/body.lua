-- Posts a body of a given size, such as 512, 64k or 1MiB.
-- Usage: wrk -s loadtest/wrk/body.lua http://127.0.0.1:8080/echo [-- SIZE]; 1k by default.
local units = {[""] = 1, k = 2 ^ 10, kib = 2 ^ 10, m = 2 ^ 20, mib = 2 ^ 20}

function init(args)
  local number, unit = (args[1] or "1k"):lower():match("^(%d+)(%a*)$")
  local size = units[unit] and number * units[unit]
  if not size or size > 64 * units.m then
    io.stderr:write("body.lua: the size must be like 512, 64k or 1MiB, and at most 64MiB\n")
    os.exit(2)
  end
  wrk.method = "POST"
  wrk.headers["Content-Type"] = "application/octet-stream"
  wrk.body = ("g"):rep(size)
end
