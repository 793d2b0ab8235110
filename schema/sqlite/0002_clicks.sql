-- Click statistics. pkg/domain/stats describes the rows, and the encoding of tally and sources.

-- One row for each run of the server. through and sources are its checkpoint, NULL before the first.
CREATE TABLE click_streams (
    stream    INTEGER PRIMARY KEY,
    region    TEXT NOT NULL,
    epoch     TEXT NOT NULL,
    partition INTEGER NOT NULL,
    through   INTEGER,
    sources   BLOB,
    UNIQUE (region, epoch, partition)
) STRICT;

-- Rows are appended, so those that a flush rewrites share pages however long a link's history is.
-- start counts quarters of an hour since 1970. Kind 0 is a link's total.
CREATE TABLE click_tallies (
    row     INTEGER PRIMARY KEY,
    subject BLOB NOT NULL,
    kind    INTEGER NOT NULL,
    start   INTEGER NOT NULL,
    stream  INTEGER NOT NULL,
    through INTEGER NOT NULL,
    tally   BLOB NOT NULL
) STRICT;

CREATE UNIQUE INDEX click_tallies_by_key ON click_tallies (subject, kind, start, stream);
CREATE INDEX click_tallies_by_age ON click_tallies (start) WHERE kind > 0;

-- Links whose late clicks must not be stored.
CREATE TABLE click_erasures (link BLOB PRIMARY KEY) STRICT, WITHOUT ROWID;
