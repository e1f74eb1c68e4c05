-- +goose Up
-- A pruned operation has lost its steps. Its row stays, for its ID and its idempotency key.
ALTER TABLE operations ADD COLUMN pruned BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX operations_unpruned ON operations (serial) WHERE NOT pruned;

-- Only what a plan has rendered is ever removed, once nothing has referred to it for a while.
ALTER TABLE blobs ADD COLUMN rendered BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE blobs ADD COLUMN unused_since BIGINT;
