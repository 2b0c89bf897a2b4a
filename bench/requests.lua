-- For wrk: posts the lines of a file in turn, and prints a line of JSON at the end.
-- Arguments: the file, the content type, and optionally milliseconds to wait between requests.
local threads = {}
local requests = {}
local sent = 0
accepted, refused = 0, 0

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  local headers = { ["Content-Type"] = args[2] }
  for body in io.lines(args[1]) do
    table.insert(requests, wrk.format("POST", nil, headers, body))
  end
  if args[3] then
    local pause = tonumber(args[3])
    delay = function() return pause end
  end
end

function request()
  sent = sent + 1
  return requests[(sent - 1) % #requests + 1]
end

-- DQL's errors come with the status 200.
function response(status, headers, body)
  if status < 300 and body:sub(1, 9) ~= '{"errors"' then
    accepted = accepted + 1
  else
    refused = refused + 1
  end
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format('{"accepted": %d, "refused": %d, "seconds": %f, "p99_seconds": %f}',
    threads[1]:get("accepted"),
    threads[1]:get("refused") + errors.connect + errors.read + errors.write,
    summary.duration / 1e6, latency:percentile(99) / 1e6))
end
