-- Sends requests in batches, without waiting for the replies in between.
-- Usage: wrk -s loadtest/wrk/pipeline.lua http://127.0.0.1:8080/echo [-- DEPTH]; 16 by default.
local batch

function init(args)
  local depth = tonumber((args[1] or "16"):match("^%d+$"))
  if not depth or depth < 1 or depth > 1024 then
    io.stderr:write("pipeline.lua: the depth must be from 1 to 1024\n")
    os.exit(2)
  end
  batch = wrk.format():rep(depth)
end

function request()
  return batch
end
