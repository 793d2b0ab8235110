-- Link controls, takedown of an account, the journal, webhooks and the queues of calls to other servers.
-- ScyllaDB has no ADD IF NOT EXISTS, so migrate takes "the column exists" for success.

-- controls is JSON, or empty. spent counts against the click limit of the link whose ID is spent_by.
ALTER TABLE short_urls ADD (controls text, spent bigint, spent_by uuid);

ALTER TABLE accounts ADD taken_down_at timestamp;

-- Rows expire after a year. The directory lists each series' partitions.
CREATE TABLE IF NOT EXISTS journal (
    series blob,
    bucket bigint,
    id blob,
    body blob,
    PRIMARY KEY ((series, bucket), id)
) WITH CLUSTERING ORDER BY (id DESC);

-- The account is all zeros for a webhook that follows every account.
CREATE TABLE IF NOT EXISTS webhooks (
    account uuid,
    id blob,
    url text,
    events frozen<list<text>>,
    secret text,
    created_at timestamp,
    latest_at timestamp,
    latest_failure text,
    PRIMARY KEY (account, id)
);

-- A queue is read from its checkpoint on, and never deleted from. Rows expire behind the checkpoint.
CREATE TABLE IF NOT EXISTS jobs (
    queue blob,
    bucket bigint,
    due_at timestamp,
    id blob,
    subject uuid,
    failures int,
    payload blob,
    done boolean,
    PRIMARY KEY ((queue, bucket), due_at, id)
);

-- Every job of the queue that was due before due_at is finished.
CREATE TABLE IF NOT EXISTS job_checkpoints (
    queue blob PRIMARY KEY,
    due_at timestamp
);
