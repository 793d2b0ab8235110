-- Click statistics. pkg/domain/stats describes the rows, and docs/internals/clicks.md gives each partition's bound.

-- Written with through as the timestamp. start and bucket count quarters of an hour since 1970.
-- In the partition of a link's total, a row that starts at -1 says that the link is erased.
CREATE TABLE IF NOT EXISTS click_tallies (
    subject uuid,
    kind tinyint,
    bucket int,
    start int,
    region text,
    epoch text,
    part int,
    through bigint,
    tally blob,
    PRIMARY KEY ((subject, kind, bucket), start, region, epoch, part)
) WITH compaction = {'class': 'LeveledCompactionStrategy'};

-- The days on which a link has tallies, by which an erasure finds their partitions.
CREATE TABLE IF NOT EXISTS click_days (
    link uuid,
    day int,
    PRIMARY KEY (link, day)
);

-- Written with through as the timestamp.
CREATE TABLE IF NOT EXISTS click_checkpoints (
    region text,
    epoch text,
    part int,
    through bigint,
    sources blob,
    PRIMARY KEY ((region, epoch, part))
);
