-- Ids and scores that include the first k of these boards merged, in no order. KEYS: the boards. ARGV: k.
-- Once k items are known, later boards are read only down to the score of the kth, so many topics cost little.
local k = tonumber(ARGV[1])
local found, seen, floor, prune_at = {}, {}, '-inf', k

for _, board in ipairs(KEYS) do
  if #found >= prune_at then
    table.sort(found, function(a, b) return a.score > b.score end)
    floor = found[k].text
    while found[#found].score < found[k].score do found[#found] = nil end
    prune_at = #found * 1.5
  end
  local rows = redis.call('ZREVRANGEBYSCORE', board, '+inf', floor, 'WITHSCORES', 'LIMIT', 0, k)
  for i = 1, #rows, 2 do
    if not seen[rows[i]] then
      seen[rows[i]] = true
      found[#found + 1] = {id = rows[i], text = rows[i + 1], score = tonumber(rows[i + 1])}
    end
  end
end

local reply = {}
for i, row in ipairs(found) do reply[2 * i - 1], reply[2 * i] = row.id, row.text end
return reply
