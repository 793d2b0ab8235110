-- Takes ARGV[3] tokens, 1 or -1, from the bucket KEYS[1], which gains ARGV[1] a second up to ARGV[2]. Returns 0, or
-- the microseconds until there is one. The server's clock is the one that all processes share.
local rate, burst, cost = tonumber(ARGV[1]) / 1e6, tonumber(ARGV[2]), tonumber(ARGV[3])
local day = 86400e6
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]

local bucket = redis.call('HMGET', KEYS[1], 'tokens', 'at')
local tokens, at = tonumber(bucket[1]) or burst, tonumber(bucket[2]) or now
tokens = math.min(burst, tokens + math.max(0, now - at) * rate)
if tokens < cost then
  return math.ceil(math.min(day, (1 - tokens) / rate))
end

tokens = math.min(burst, tokens - cost)
redis.call('HSET', KEYS[1], 'tokens', tokens, 'at', now)
-- A bucket that has filled again is the same as none.
redis.call('PEXPIRE', KEYS[1], math.ceil(math.min(365 * day, (burst - tokens) / rate) / 1000))
return 0
