-- wrk script. It sends the requests of a file in turn, from a given place. NUL parts them.
function init(arguments)
  requests, sent = {}, tonumber(arguments[2])
  for one in io.open(arguments[1], "rb"):read("*a"):gmatch("[^%z]+") do
    requests[#requests + 1] = one
  end
end

function request()
  sent = sent + 1
  return requests[1 + sent % #requests]
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format('{"count":%d,"rate":%f,"p99":%f,"slowest":%f,"refused":%d,"broken":%d}\n',
    summary.requests, summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3,
    latency.max / 1e3, errors.status, errors.connect + errors.read + errors.write + errors.timeout))
end
