-- Short-lived facts, such as a sign-out or the answer to a form. The name is a hash.
CREATE TABLE memos (
    name  BLOB NOT NULL UNIQUE,
    until INTEGER NOT NULL,
    body  BLOB NOT NULL
) STRICT;

CREATE INDEX memos_by_time ON memos (until);
