-- Pins the note ARGV[3] under the name ARGV[2], if they are given, and returns the notes that are younger than
-- ARGV[1] milliseconds. It drops the others. Ages go by Redis's clock, so those of the processes don't matter.
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if ARGV[2] then
  redis.call('HSET', KEYS[1], ARGV[2], string.format('%.0f ', now) .. ARGV[3])
  redis.call('PEXPIRE', KEYS[1], ARGV[1])
end

local notes, fields = {}, redis.call('HGETALL', KEYS[1])
for i = 1, #fields, 2 do
  local at, note = string.match(fields[i + 1], '^(%d+) (.*)$')
  if at and math.abs(now - at) < tonumber(ARGV[1]) then
    notes[#notes + 1] = note
  else
    redis.call('HDEL', KEYS[1], fields[i])
  end
end
return notes
