-- Short-lived facts, such as a sign-out or the answer to a form. The name is a hash. Rows are never deleted, and
-- each has a time to live, so tombstones need outlast only the hints.
CREATE TABLE IF NOT EXISTS memos (
    name blob PRIMARY KEY,
    body blob
) WITH gc_grace_seconds = 10800;
