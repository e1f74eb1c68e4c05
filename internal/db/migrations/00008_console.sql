-- +goose Up
-- A stamp is new with every write of a state. The index tells it without a walk through the state's pages.
ALTER TABLE clusters ADD COLUMN stamp TEXT NOT NULL DEFAULT '';
CREATE INDEX clusters_stamps ON clusters (name, stamp);

-- What users see of a plan, which is a small part of it.
CREATE TABLE plan_summaries (
    plan_id TEXT PRIMARY KEY REFERENCES plans (id) ON DELETE CASCADE,
    body    BYTEA NOT NULL
);

CREATE INDEX operation_steps_by_state ON operation_steps (operation_id, state, ended_at);
CREATE INDEX operation_steps_by_host ON operation_steps (operation_id, host, node);

-- What has been chosen so far for the services that an operation of the store enabled.
CREATE TABLE setups (
    operation_id TEXT PRIMARY KEY REFERENCES operations (id) ON DELETE CASCADE,
    choices      BYTEA NOT NULL
);
