-- For wrk. Its arguments are the pattern, the count of links, the stride between their keys, and a request with KEY in it.
local bytes = { ("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"):byte(1, -1) }
local floor, random = math.floor, math.random
-- A prime, which scatters ranks over the links so that neighbours in the store aren't equally popular.
local scatter = 7368787
local pattern, count, stride, before, after
local sent = 0

function init(args)
  pattern, count, stride = args[1], tonumber(args[2]), tonumber(args[3])
  before, after = args[4]:match("^(.-)KEY(.*)$")
  math.randomseed(os.time())
  sent = random(count)
end

local function character(number, place) return bytes[floor(number / place) % 62 + 1] end

function request()
  local rank
  if pattern == "uniform" then
    rank = random(count)
  elseif pattern == "zipf" then
    rank = floor((count + 1) ^ random())
  else
    sent = sent + 1
    rank = sent
  end
  local n = rank % count * scatter % count * stride
  return before .. string.char(character(n, 62 ^ 6), character(n, 62 ^ 5), character(n, 62 ^ 4), character(n, 62 ^ 3),
    character(n, 62 ^ 2), character(n, 62), character(n, 1)) .. after
end

function done(summary)
  local errors = summary.errors
  print(("result %d %d %d"):format(summary.requests, summary.duration, errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
