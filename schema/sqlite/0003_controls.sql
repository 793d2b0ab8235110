-- Link controls, takedown of an account, the journal, webhooks and the queues of calls to other servers.

-- JSON, or empty for an ordinary link.
ALTER TABLE links ADD COLUMN controls TEXT NOT NULL DEFAULT '';
ALTER TABLE links ADD COLUMN spent INTEGER NOT NULL DEFAULT 0;

ALTER TABLE accounts ADD COLUMN taken_down_at INTEGER;

-- Rows are appended, so the oldest have the lowest numbers. An id starts with its time.
CREATE TABLE journal (
    row    INTEGER PRIMARY KEY,
    series TEXT NOT NULL,
    id     BLOB NOT NULL,
    body   BLOB NOT NULL,
    UNIQUE (series, id)
) STRICT;

-- The account is all zeros for a webhook that follows every account.
CREATE TABLE webhooks (
    account        BLOB NOT NULL,
    id             BLOB NOT NULL,
    url            TEXT NOT NULL,
    events         TEXT NOT NULL,
    secret         TEXT NOT NULL,
    created_at     INTEGER NOT NULL,
    latest_at      INTEGER,
    latest_failure TEXT NOT NULL,
    PRIMARY KEY (account, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
    queue    TEXT NOT NULL,
    at       INTEGER NOT NULL,
    id       BLOB NOT NULL,
    subject  BLOB NOT NULL,
    failures INTEGER NOT NULL,
    payload  BLOB NOT NULL,
    UNIQUE (queue, at, id)
) STRICT;

CREATE INDEX jobs_by_time ON jobs (at);
