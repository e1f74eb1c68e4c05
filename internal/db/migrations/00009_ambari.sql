-- +goose Up
-- A blueprint's text can hold passwords, so it is a sealed value in secret_values.
CREATE TABLE blueprints (
    name       TEXT PRIMARY KEY,
    stack      TEXT NOT NULL,
    author     TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    value_id   TEXT NOT NULL
);

-- What Ambari's API knows of a request, a config group or a config tag, and Howdah does not.
CREATE TABLE ambari_entries (
    kind    TEXT NOT NULL,
    cluster TEXT NOT NULL,
    name    TEXT NOT NULL,   -- Howdah's, such as an operation's ID
    id      BIGINT NOT NULL, -- from 1 in each kind
    note    TEXT NOT NULL,
    PRIMARY KEY (kind, cluster, name),
    UNIQUE (kind, id)
);
