CREATE TABLE contest (closed INTEGER NOT NULL) STRICT;
INSERT INTO contest VALUES (0);

CREATE TABLE entrants (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    token_sha256 TEXT NOT NULL UNIQUE
) STRICT;

-- A row is made as an episode begins, and gets its outcome as it ends.
CREATE TABLE episodes (
    entrant TEXT NOT NULL REFERENCES entrants,
    episode INTEGER NOT NULL,
    -- JSON: the reset options that were the entrant's to choose.
    choices TEXT NOT NULL,
    -- JSON: own, benchmark and log_wealths.
    outcome TEXT,
    -- The steps that were taken idle, for want of an order.
    idle_steps INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (entrant, episode)
) STRICT, WITHOUT ROWID;

CREATE TABLE orders (
    entrant TEXT NOT NULL,
    episode INTEGER NOT NULL,
    step INTEGER NOT NULL,
    -- JSON, as in a snapshot's action_history.
    action TEXT NOT NULL,
    PRIMARY KEY (entrant, episode, step),
    FOREIGN KEY (entrant, episode) REFERENCES episodes
) STRICT, WITHOUT ROWID;
