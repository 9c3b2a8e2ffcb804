-- Times are Unix milliseconds. A point is a JSON object of named parameters.

CREATE TABLE campaigns (
    id         INTEGER PRIMARY KEY AUTOINCREMENT,
    plan       TEXT NOT NULL,
    bench      TEXT,                       -- NULL until a control trial has passed
    created    INTEGER NOT NULL,
    ended      INTEGER,
    end_reason TEXT NOT NULL DEFAULT '',
    paused     INTEGER NOT NULL DEFAULT 0,
    deleted    INTEGER NOT NULL DEFAULT 0, -- hidden while its rows are being removed
    cycle      INTEGER NOT NULL DEFAULT 0,
    tested     INTEGER NOT NULL DEFAULT 0,
    failures   INTEGER NOT NULL DEFAULT 0,
    added      INTEGER NOT NULL DEFAULT 0,
    left_out   INTEGER NOT NULL DEFAULT 0,
    running_ns INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE TABLE cycles (
    campaign INTEGER NOT NULL,
    number   INTEGER NOT NULL,
    position INTEGER NOT NULL, -- how many tests the earlier cycles proposed
    tests    TEXT NOT NULL,
    memo     BLOB,
    PRIMARY KEY (campaign, number)
) STRICT, WITHOUT ROWID;

-- What the search was told, cycle by cycle, and the tests that were left out undecided.
CREATE TABLE outcomes (
    campaign   INTEGER NOT NULL,
    cycle      INTEGER NOT NULL,
    sequence   INTEGER NOT NULL,
    point      TEXT NOT NULL,
    verdict    TEXT NOT NULL,
    reason     TEXT NOT NULL,
    source     TEXT NOT NULL,
    trial      INTEGER NOT NULL,
    reruns     INTEGER NOT NULL,
    reproduced INTEGER NOT NULL,
    archived   INTEGER NOT NULL, -- 0 for an overridden pass and for a test that was left out
    feedback   TEXT,             -- the miss distance and the path, where the scenario asks for them
    PRIMARY KEY (campaign, cycle, sequence)
) STRICT, WITHOUT ROWID;

CREATE TABLE trials (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    campaign    INTEGER NOT NULL,
    cycle       INTEGER NOT NULL,
    kind        TEXT NOT NULL,
    point       TEXT,
    rerun_of    INTEGER NOT NULL,
    variation   INTEGER NOT NULL,
    time        INTEGER NOT NULL,
    verdict     TEXT NOT NULL,
    reason      TEXT NOT NULL,
    detail      TEXT NOT NULL,
    stimulated  INTEGER NOT NULL,
    slots_full  INTEGER NOT NULL,
    prepare_ns  INTEGER NOT NULL,
    play_ns     INTEGER NOT NULL,
    readback_ns INTEGER NOT NULL,
    median_ns   INTEGER NOT NULL,
    p99_ns      INTEGER NOT NULL,
    max_ns      INTEGER NOT NULL,
    record      BLOB
) STRICT;
CREATE INDEX trials_by_cycle ON trials (campaign, cycle);

-- Counts every trial, also the probes of a long outage that have no row in trials.
CREATE TABLE tallies (
    campaign    INTEGER NOT NULL,
    kind        TEXT NOT NULL,
    verdict     TEXT NOT NULL,
    reason      TEXT NOT NULL,
    trials      INTEGER NOT NULL,
    prepare_ns  INTEGER NOT NULL,
    play_ns     INTEGER NOT NULL,
    readback_ns INTEGER NOT NULL,
    PRIMARY KEY (campaign, kind, verdict, reason)
) STRICT, WITHOUT ROWID;

CREATE TABLE evidence (
    trial  INTEGER PRIMARY KEY,
    worth  INTEGER NOT NULL, -- the lowest is dropped first
    bytes  INTEGER NOT NULL,
    checks BLOB,             -- gzip of JSON: stimulus and checks
    trace  BLOB              -- gzip of a candump log
) STRICT;
CREATE INDEX evidence_by_worth ON evidence (worth, bytes);

-- How many traces each group of similar trials has been given.
CREATE TABLE trace_groups (
    campaign INTEGER NOT NULL,
    name     TEXT NOT NULL,
    traces   INTEGER NOT NULL,
    PRIMARY KEY (campaign, name)
) STRICT, WITHOUT ROWID;

CREATE TABLE incidents (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    campaign INTEGER NOT NULL,
    ended    INTEGER,
    incident TEXT NOT NULL
) STRICT;

-- Failures entered while no campaign was unfinished.
CREATE TABLE waiting_failures (
    point TEXT NOT NULL UNIQUE
) STRICT;

-- The plan of the bench file's last finished campaign. It outlives a cleared history.
CREATE TABLE finished_plan (
    only INTEGER PRIMARY KEY CHECK (only = 1),
    plan TEXT NOT NULL
) STRICT
