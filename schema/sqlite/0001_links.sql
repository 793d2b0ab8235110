-- Links, their indexes and wake-ups, accounts and the key pool.
-- Times are Unix milliseconds, NULL when unset. Identifiers are 16 bytes.

-- Rows are appended, and only the narrow indexes take writes at random places.
-- kind, status and change hold the codes in pkg/adapter/sqlite/columns.go.
CREATE TABLE links (
    row             INTEGER PRIMARY KEY,
    key             TEXT NOT NULL,
    domain          TEXT NOT NULL,
    id              BLOB NOT NULL,
    owner           BLOB NOT NULL,
    kind            INTEGER NOT NULL,
    status          INTEGER NOT NULL,
    version         INTEGER NOT NULL,
    change          INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    updated_at      INTEGER,
    expires_at      INTEGER,
    deleted_at      INTEGER,
    erased_at       INTEGER,
    takedown        INTEGER NOT NULL DEFAULT 0,
    takedown_at     INTEGER,
    takedown_reason TEXT NOT NULL DEFAULT '',
    imported_clicks INTEGER NOT NULL,
    -- A hash of the owner, domain and URL. NULL once the link is deleted or erased.
    reuse_hash      INTEGER,
    title           TEXT NOT NULL,
    url             TEXT NOT NULL,
    -- A JSON array, or empty.
    tags            TEXT NOT NULL,
    metadata        TEXT NOT NULL
) STRICT;

CREATE UNIQUE INDEX links_by_key ON links (key, domain);
CREATE INDEX links_by_id ON links (id) WHERE erased_at IS NULL;
CREATE INDEX links_by_owner ON links (owner, created_at, id) WHERE erased_at IS NULL;
CREATE INDEX links_by_destination ON links (reuse_hash) WHERE reuse_hash IS NOT NULL;

CREATE TABLE link_tags (
    owner      BLOB NOT NULL,
    tag        TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    id         BLOB NOT NULL,
    row        INTEGER NOT NULL,
    PRIMARY KEY (owner, tag, created_at, id, row)
) STRICT, WITHOUT ROWID;

CREATE TABLE active_counts (
    owner  BLOB PRIMARY KEY,
    active INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE wakeups (
    id      BLOB NOT NULL,
    version INTEGER NOT NULL,
    task    INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    key     TEXT NOT NULL,
    domain  TEXT NOT NULL,
    PRIMARY KEY (id, version, task, at)
) STRICT, WITHOUT ROWID;

CREATE INDEX wakeups_by_time ON wakeups (at);

CREATE TABLE accounts (
    id         BLOB PRIMARY KEY,
    name       TEXT NOT NULL,
    created_at INTEGER,
    quota      INTEGER NOT NULL,
    domains    TEXT NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE api_keys (
    account    BLOB NOT NULL,
    id         BLOB NOT NULL,
    hash       BLOB NOT NULL UNIQUE,
    name       TEXT NOT NULL,
    scopes     TEXT NOT NULL,
    prefix     TEXT NOT NULL,
    created_at INTEGER,
    revoked_at INTEGER,
    PRIMARY KEY (account, id)
) STRICT, WITHOUT ROWID;

CREATE TABLE plans (
    owner       BLOB NOT NULL,
    name        TEXT NOT NULL,
    created_at  INTEGER NOT NULL,
    revision    INTEGER NOT NULL,
    fingerprint BLOB NOT NULL,
    links       TEXT NOT NULL,
    UNIQUE (owner, name)
) STRICT;

CREATE INDEX plans_by_age ON plans (created_at);

CREATE TABLE key_batches (
    batch INTEGER PRIMARY KEY,
    size  INTEGER NOT NULL,
    keys  TEXT NOT NULL
) STRICT;

-- Lets the pool be counted without reading its keys.
CREATE INDEX key_batches_by_size ON key_batches (size);

CREATE TABLE recycled_keys (key TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

CREATE TABLE stopped_sources (source TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;

-- One row, written when the database is first opened.
CREATE TABLE install (
    one    INTEGER PRIMARY KEY CHECK (one = 1),
    secret BLOB NOT NULL
) STRICT;
