-- Counts wrk's sends in a shared file while it runs, and ends its output with a line of JSON.
-- wrk's own total would charge the opening and closing of every connection to the requests.
-- Usage: wrk -s meter.lua URL -- COUNTERS [SCRIPT [ARGUMENT...]]
local ffi = require("ffi")
ffi.cdef [[
  int open(const char* path, int flags);
  uint64_t* mmap(void* at, size_t size, int protection, int flags, int fd, long offset);
]]
local O_RDWR, PROT_READ_WRITE, MAP_SHARED = 2, 3, 1
local STRIDE = 8  -- words: a cache line for each thread
local threads = 0

function setup(thread)
  thread:set("slot", threads * STRIDE)
  threads = threads + 1
end

function init(args)
  local fd = ffi.C.open(args[1], O_RDWR)
  assert(fd >= 0, "cannot open " .. args[1])
  local counter = ffi.C.mmap(nil, (slot + STRIDE) * 8, PROT_READ_WRITE, MAP_SHARED, fd, 0) + slot

  init = nil
  if args[2] then dofile(args[2]) end
  if init then init({unpack(args, 3)}) end

  local bytes = request and request() or wrk.format()
  function request()
    counter[0] = counter[0] + 1
    return bytes
  end
end

function done(summary)
  local e = summary.errors
  io.write(string.format('{"replies": %d, "bytes": %d, "refused": %d, "errors": %d}\n',
                         summary.requests, summary.bytes, e.status,
                         e.connect + e.read + e.write + e.timeout))
end
