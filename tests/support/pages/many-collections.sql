-- Replaces a recording's collections with :count of them, a millisecond apart. The one in the
-- middle pauses for 777 ms; the rest, for less than one.
DELETE FROM collections;
DELETE FROM pauses;
DELETE FROM generations;
DELETE FROM phases;
INSERT INTO collections (process, number, generation, reason, kind, start_ns, end_ns, pause_ns,
                         before_bytes, after_bytes, committed_bytes)
SELECT 1, value, (value % 10 = 0) + (value % 1000 = 0), 'AllocSmall', 'blocking', value * 1000000,
       value * 1000000 + 900000, iif(value = :count / 2, 777000000, 1000 + value * 7919 % 890000),
       9000000 + value * 20, 1000000 + value * 20, 12000000 + value * 20
FROM generate_series(1, :count);
INSERT INTO pauses (process, start_ns, duration_ns, reason, collection)
SELECT 1, start_ns, pause_ns, 'gc', number FROM collections;
INSERT INTO generations (process, collection, generation, before_bytes, after_bytes)
SELECT 1, number, column1, iif(column1, after_bytes, 8000000), iif(column1, after_bytes, 0)
FROM collections CROSS JOIN (VALUES (0), (2));
UPDATE timelines SET start_ns = 0, end_ns = :count * 1000000 + 1000000;
