-- Short-lived facts, such as a sign-out or the answer to a form. The name is a hash.
CREATE TABLE memos (
    name  BLOB NOT NULL UNIQUE,
    until INTEGER NOT NULL,
    body  BLOB NOT NULL
) STRICT;

CREATE INDEX memos_by_time ON memos (until);

-- Links that expired and passed their grace. pkg/link/archive.go gives the form of body.
CREATE TABLE archive (
    id          BLOB NOT NULL UNIQUE,
    owner       BLOB NOT NULL,
    created_at  INTEGER NOT NULL,
    archived_at INTEGER NOT NULL,
    body        BLOB NOT NULL
) STRICT;

CREATE INDEX archive_by_owner ON archive (owner, created_at, id);
CREATE INDEX archive_by_age ON archive (archived_at);

-- Links that people visited after they had ended, whose keys never pass to another owner.
CREATE TABLE links_in_print (id BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;

-- One row: the time that the server has seen pass. lead and watched are in nanoseconds.
CREATE TABLE testimony (
    one     INTEGER PRIMARY KEY CHECK (one = 1),
    reached INTEGER NOT NULL,
    lead    INTEGER NOT NULL,
    watched INTEGER NOT NULL
) STRICT;
