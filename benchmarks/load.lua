-- wrk script. Arguments: the route, the key, and the numbers of users and items to draw from.
function init(arguments)
  route, users, items = arguments[1], tonumber(arguments[3]), tonumber(arguments[4])
  wrk.headers["Authorization"] = "Bearer " .. arguments[2]
  wrk.headers["Content-Type"] = "application/json"
  math.randomseed(os.time())
end

function request()
  local user = "u" .. math.random(0, users - 1)
  if route == "explanations" then
    local ids = {}
    for at = 1, 10 do ids[at] = '"i' .. math.random(0, items - 1) .. '"' end
    local body = '{"user_id":"' .. user .. '","item_ids":[' .. table.concat(ids, ",") .. "]}"
    return wrk.format("POST", "/v1/explanations", nil, body)
  elseif route == "recommendations" then
    return wrk.format("GET", "/v1/recommendations?user_id=" .. user)
  end
  return wrk.format("GET", "/")
end

function done(summary, latency)
  local errors = summary.errors
  io.write(string.format('{"rate":%f,"p99":%f,"slowest":%f,"refused":%f,"broken":%d}\n',
    summary.requests / summary.duration * 1e6, latency:percentile(99) / 1e3, latency.max / 1e3,
    errors.status / summary.requests, errors.connect + errors.read + errors.write + errors.timeout))
end
