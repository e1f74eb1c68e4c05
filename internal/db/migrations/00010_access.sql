-- +goose Up
-- Roles are separated by spaces. Whoever was a user before there were roles could do everything.
ALTER TABLE users ADD COLUMN roles TEXT NOT NULL DEFAULT '';
UPDATE users SET roles = 'administrator';
ALTER TABLE users ADD COLUMN disabled BOOLEAN NOT NULL DEFAULT FALSE;
-- These two are set for a user of an OIDC provider, who has no password.
ALTER TABLE users ADD COLUMN subject TEXT;
ALTER TABLE users ADD COLUMN confirmed_at BIGINT;
CREATE UNIQUE INDEX users_by_subject ON users (subject);

-- Empty for a token that can do all that its user can.
ALTER TABLE tokens ADD COLUMN roles TEXT NOT NULL DEFAULT '';

-- That of the newest certificate that the host has used. Older ones are refused.
ALTER TABLE hosts ADD COLUMN generation BIGINT NOT NULL DEFAULT 0;

CREATE TABLE audit_entries (
    id        BIGINT PRIMARY KEY, -- Unix microseconds, made unique
    user_name TEXT NOT NULL,
    token_id  TEXT NOT NULL,
    address   TEXT NOT NULL,
    action    TEXT NOT NULL,
    target    TEXT NOT NULL,
    cluster   TEXT NOT NULL,
    outcome   TEXT NOT NULL,
    detail    TEXT NOT NULL
);
