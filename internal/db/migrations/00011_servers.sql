-- +goose Up
-- The lease. Its times, and those of servers, are by the database's clock.
CREATE TABLE coordinator (
    id         BIGINT PRIMARY KEY CHECK (id = 1),
    epoch      BIGINT NOT NULL, -- rises with every term
    server_id  TEXT NOT NULL,
    address    TEXT NOT NULL,
    expires_at BIGINT NOT NULL
);
INSERT INTO coordinator (id, epoch, server_id, address, expires_at) VALUES (1, 0, '', '', 0);

CREATE TABLE servers (
    id         TEXT PRIMARY KEY,
    host       TEXT NOT NULL,
    data_dir   TEXT NOT NULL,
    url        TEXT NOT NULL,
    address    TEXT NOT NULL, -- where agents and other servers reach it
    version    TEXT NOT NULL,
    key_id     TEXT NOT NULL, -- of its secrets' key
    started_at BIGINT NOT NULL,
    seen_at    BIGINT NOT NULL
);

-- On PostgreSQL, the archives and the software that every server's data directory has a copy of.
CREATE TABLE depot_files (
    name   TEXT PRIMARY KEY, -- the path below a data directory
    size   BIGINT NOT NULL,
    digest TEXT NOT NULL
);

CREATE TABLE depot_chunks (
    name    TEXT NOT NULL REFERENCES depot_files (name) ON DELETE CASCADE,
    number  BIGINT NOT NULL, -- from 0
    content BYTEA NOT NULL,
    PRIMARY KEY (name, number)
);

-- The server that began an attempt is the only one that may launch it.
ALTER TABLE store_hook_runs ADD COLUMN server_id TEXT NOT NULL DEFAULT '';
