-- One atomic write: check the offsets and the records that were read, then run the commands.
-- KEYS: meta, offsets, turn, stats, typical, topics, outbox.
-- ARGV: the plan (MessagePack), the outbox entry, and the records that were read (MessagePack, or nothing).
local meta, offsets, turn, stats, typical, topics, outbox = unpack(KEYS)
local plan = cmsgpack.unpack(ARGV[1])
local CHUNK = 4000 -- Lua can pass only so many arguments at once. Even, so that pairs stay whole.
local KEEPING_UP = 8 -- Entries in the outbox.

for partition, start in pairs(plan.starts) do
  if (redis.call('HGET', offsets, partition) or '') ~= start then return {'fenced', partition} end
end

local clock, since, unsent, last_write = unpack(redis.call('HMGET', meta, 'clock', 'since', 'unsent', 'last_write'))
if tonumber(clock or 0) < tonumber(plan.clock_read) then
  return redis.error_reply('STALE it has lost data since this batch was read')
end

-- Redis does not undo a script that fails half-way, so nothing that is written below may be of another type.
local TYPES = {H = 'hash', Z = 'zset', X = 'stream'} -- By a command's first letter.
local types = {[stats] = 'hash', [typical] = 'hash', [topics] = 'set', [outbox] = 'stream'}
for _, command in ipairs(plan.commands) do
  if command[2] then types[command[2]] = TYPES[command[1]:sub(1, 1)] end
end
for _, entry in ipairs(plan.earliest) do types[entry[1]] = 'hash' end
for key, ours in pairs(types) do
  local found = redis.call('TYPE', key).ok
  if found ~= ours and found ~= 'none' then
    return redis.error_reply(('WRONGTYPE %s is a %s, not a %s: delete or rename it'):format(key, found, ours))
  end
end

-- `unsent` counts the bytes since the relay last kept up, which is at least what the outbox holds.
unsent = redis.call('XLEN', outbox) < KEEPING_UP and 0 or tonumber(unsent or 0)
if ARGV[2] ~= '' and unsent > plan.max_outbox_bytes then
  return redis.error_reply(('FULL the input waits until %s has been sent to Kafka'):format(outbox))
end

local holder = redis.call('GET', turn)
if holder and holder ~= plan.writer then return {'wait'} end

local is_alone = last_write == plan.last_write
if not is_alone then
  if ARGV[3] == '' then return {'unchecked'} end
  local keys, expected = unpack((cmsgpack.unpack(ARGV[3])))
  local conflicts = {'conflict'}
  for first = 1, #keys, CHUNK do
    local values = redis.call('MGET', unpack(keys, first, math.min(first + CHUNK - 1, #keys)))
    for i = 1, #values do
      if values[i] ~= expected[first + i - 1] then conflicts[#conflicts + 1] = keys[first + i - 1] end
    end
  end
  if #conflicts > 1 then
    if plan.insist then redis.call('SET', turn, plan.writer, 'PX', plan.turn_ms) end
    return conflicts
  end
end

-- A full Redis refuses a script only at its first write, and only if that write can use memory. This one can.
redis.call('HSET', meta, 'last_write', plan.this_write)
redis.call('HSET', meta, 'since', since and tonumber(since) < tonumber(plan.since) and since or plan.since)
if tonumber(plan.clock) > tonumber(clock or 0) then
  redis.call('HSET', meta, 'clock', plan.clock)
  redis.call('HSET', stats, 'clock', plan.clock_text)
end
if holder then redis.call('DEL', turn) end

for _, command in ipairs(plan.commands) do
  local name, key, args = command[1], command[2], command[3]
  for first = 1, #args, CHUNK do
    local last = math.min(first + CHUNK - 1, #args)
    if key then redis.call(name, key, unpack(args, first, last)) else redis.call(name, unpack(args, first, last)) end
  end
end
for name, amount in pairs(plan.typical) do
  if redis.call('HINCRBY', typical, name, amount) == 0 then redis.call('HDEL', typical, name) end
end
for _, entry in ipairs(plan.earliest) do
  local key, name, time = unpack(entry)
  if tonumber(time) < (tonumber(redis.call('HGET', key, name)) or math.huge) then redis.call('HSET', key, name, time) end
end
for topic, board in pairs(plan.topics) do
  redis.call(redis.call('EXISTS', board) == 1 and 'SADD' or 'SREM', topics, topic)
end
if ARGV[2] ~= '' then
  redis.call('XADD', outbox, '*', 'batch', ARGV[2])
  redis.call('HSET', meta, 'unsent', unsent + #ARGV[2])
end
return {is_alone and 'alone' or 'checked'}
