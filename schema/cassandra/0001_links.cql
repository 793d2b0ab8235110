-- Links, their indexes and wake-ups, accounts and the key pool. docs/internals/cassandra.md gives each partition's bound.
-- Every statement must be safe to repeat. A semicolon ends one, and two hyphens always start a comment.

-- The schema's version, the slot map, the regions that have filed wake-ups, and stopped sources of keys.
CREATE TABLE IF NOT EXISTS cluster_state (
    topic text,
    name text,
    value text,
    PRIMARY KEY (topic, name)
);

-- The takedown columns are written plainly, and all others conditionally.
CREATE TABLE IF NOT EXISTS short_urls (
    domain text,
    short_key text,
    id uuid,
    owner uuid,
    kind text,
    url text,
    title text,
    tags frozen<list<text>>,
    metadata text,
    imported_clicks bigint,
    status text,
    version bigint,
    change text,
    created_at timestamp,
    updated_at timestamp,
    expires_at timestamp,
    deleted_at timestamp,
    erased_at timestamp,
    -- The random ids of the latest writes, by version modulo 16, so that a retry can recognise its own.
    write_ids map<int, bigint>,
    takedown_active boolean,
    takedown_at timestamp,
    takedown_reason text,
    PRIMARY KEY ((domain, short_key))
) WITH compaction = {'class': 'LeveledCompactionStrategy'}
    AND speculative_retry = '15ms';

-- A list holds an owner's links (all, those with one tag, or the active ones to one URL), or the link with one ID.
-- IDs are blobs wherever they order rows, because uuid columns don't sort by their bytes.
CREATE TABLE IF NOT EXISTS link_lists (
    list blob,
    bucket bigint,
    lane int,
    created_at timestamp,
    id blob,
    domain text,
    short_key text,
    PRIMARY KEY ((list, bucket, lane), created_at, id, domain, short_key)
) WITH CLUSTERING ORDER BY (created_at DESC, id DESC, domain DESC, short_key DESC);

-- The directory says which partitions of a series (a list, or a region's wake-ups or reclaimed keys) have rows.
CREATE TABLE IF NOT EXISTS directory_eras (
    series blob,
    era bigint,
    PRIMARY KEY (series, era)
);

CREATE TABLE IF NOT EXISTS directory_parts (
    series blob,
    era bigint,
    bucket bigint,
    lane int,
    PRIMARY KEY ((series, era), bucket, lane)
);

CREATE TABLE IF NOT EXISTS active_counts (
    owner uuid PRIMARY KEY,
    links counter
);

CREATE TABLE IF NOT EXISTS wakeups (
    region text,
    bucket bigint,
    lane int,
    due_at timestamp,
    id blob,
    version bigint,
    task text,
    domain text,
    short_key text,
    done boolean,
    PRIMARY KEY ((region, bucket, lane), due_at, id, version, task, domain, short_key)
);

-- The workers of the region `reader` have finished every wake-up of `region` that is before the bucket.
CREATE TABLE IF NOT EXISTS wakeup_checkpoints (
    region text,
    reader text,
    lane int,
    bucket bigint,
    PRIMARY KEY (region, reader, lane)
);

-- Rows live for seconds. One that came back from the dead would expire at once, so repair needn't see them.
CREATE TABLE IF NOT EXISTS wakeup_workers (
    region text,
    worker blob,
    PRIMARY KEY (region, worker)
) WITH gc_grace_seconds = 3600;

CREATE TABLE IF NOT EXISTS available_keys (
    region text,
    batch_id uuid,
    short_keys frozen<list<text>>,
    PRIMARY KEY ((region, batch_id))
);

-- Lists the batches without their keys, so that counting the pool is cheap. A row that comes back from the
-- dead points to no batch and is deleted again, so tombstones can go early.
CREATE TABLE IF NOT EXISTS key_batches (
    region text,
    lane int,
    batch_id uuid,
    size int,
    PRIMARY KEY ((region, lane), batch_id)
) WITH gc_grace_seconds = 86400;

-- A log that is read from a cursor and never deleted from.
CREATE TABLE IF NOT EXISTS reclaimed_keys (
    region text,
    bucket bigint,
    entry blob,
    short_key text,
    PRIMARY KEY ((region, bucket), entry)
);

CREATE TABLE IF NOT EXISTS reclaimed_cursors (
    region text PRIMARY KEY,
    entry blob
);

CREATE TABLE IF NOT EXISTS accounts (
    id uuid PRIMARY KEY,
    name text,
    created_at timestamp,
    quota bigint,
    domains frozen<list<text>>
);

CREATE TABLE IF NOT EXISTS api_keys (
    account uuid,
    id blob,
    name text,
    scopes frozen<list<text>>,
    hash blob,
    prefix text,
    created_at timestamp,
    revoked_at timestamp,
    PRIMARY KEY (account, id)
);

CREATE TABLE IF NOT EXISTS api_key_hashes (
    hash blob PRIMARY KEY,
    account uuid,
    id blob
);

CREATE TABLE IF NOT EXISTS idempotency_plans (
    owner uuid,
    name blob,
    fingerprint blob,
    created_at timestamp,
    revision int,
    links text,
    PRIMARY KEY ((owner, name))
);
