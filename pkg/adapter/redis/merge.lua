-- Merges the entry ARGV[1] into KEYS[1] as link.Target.Merge does. entry.go has the layout.
-- ARGV[2] is the lifetime in milliseconds, or 0 to change only an entry that is there.
local new, lifetime = ARGV[1], tonumber(ARGV[2])
local old = redis.pcall('GET', KEYS[1])
local left = type(old) == 'string' and old:find('^1' .. ('%d'):rep(61)) and redis.call('PTTL', KEYS[1])

local merged = new
if left and left >= 0 then
  local function version(entry) return entry:sub(2, 21) end
  local function takedown(entry) return entry:sub(22, 42) end
  local state = version(new) > version(old) and new or old
  local decision = takedown(new) > takedown(old) and takedown(new) or takedown(old)
  merged = state:sub(1, 21) .. decision .. state:sub(43)
  if merged == old then
    return 0
  end
  -- Any part that is kept from the old entry may be stale, so it keeps the old deadline.
  if merged ~= new or lifetime == 0 then
    lifetime = math.max(left, 1)
  end
elseif lifetime == 0 then
  return 0
end

-- A full server refuses to write, but still deletes.
if redis.pcall('SET', KEYS[1], merged, 'PX', lifetime).err then
  redis.call('DEL', KEYS[1])
end
return 1
