-- A rig has a name only in a fleet.

ALTER TABLE trials ADD COLUMN rig TEXT NOT NULL DEFAULT '';
ALTER TABLE incidents ADD COLUMN rig TEXT GENERATED ALWAYS AS (coalesce(incident ->> 'rig', '')) VIRTUAL;

-- What was on each rig. A row holds for the rig's trials from first_trial on.
CREATE TABLE rigs (
    campaign    INTEGER NOT NULL,
    name        TEXT NOT NULL,
    first_trial INTEGER NOT NULL,
    bench       TEXT NOT NULL,
    model       TEXT,
    PRIMARY KEY (campaign, name, first_trial)
) STRICT, WITHOUT ROWID;

-- The workers' deliveries that are stored, until their campaign ends.
CREATE TABLE receipts (
    worker TEXT NOT NULL,
    number INTEGER NOT NULL,
    PRIMARY KEY (worker, number)
) STRICT, WITHOUT ROWID
