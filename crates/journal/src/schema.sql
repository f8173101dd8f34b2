-- Version 1. Rows are only ever added. Times are UTC, as 2024-03-25T14:05:09Z.
-- Targets and classes count from 0. A list of numbers is a blob of little-endian 64-bit floats.

CREATE TABLE models (
    id INTEGER PRIMARY KEY,
    fingerprint TEXT NOT NULL UNIQUE,
    name TEXT,                            -- of its file, when it was first used
    is_given INTEGER NOT NULL,            -- 1 if it only calibrates given probabilities
    label_rules TEXT NOT NULL             -- JSON: how its sheets are read
);

CREATE TABLE targets (
    model INTEGER NOT NULL REFERENCES models,
    target INTEGER NOT NULL,
    name TEXT,                            -- NULL unless the model is a panel
    classes TEXT NOT NULL,                -- JSON list of names
    taxonomy TEXT,                        -- JSON
    PRIMARY KEY (model, target)
) WITHOUT ROWID;

-- A model under one set of promises. Each is monitored and adapted by itself.
CREATE TABLE terms (
    id INTEGER PRIMARY KEY,
    model INTEGER NOT NULL REFERENCES models,
    promises TEXT NOT NULL                -- JSON list, by target; empty if it is not calibrated
);

-- Those promises one by one, with what the calibration can vouch for.
CREATE TABLE commitments (
    terms INTEGER NOT NULL REFERENCES terms,
    commitment INTEGER NOT NULL,
    target INTEGER,                       -- NULL for a joint promise
    species INTEGER,                      -- a class of target 0, for a drug calibrated by species
    is_bound INTEGER NOT NULL,            -- 1 for an error bound, 0 for coverage
    class INTEGER,                        -- the true class that it is for, if any
    rate REAL NOT NULL,                   -- the share of misses that it allows
    calibration_groups INTEGER NOT NULL,
    place INTEGER NOT NULL,               -- of the threshold among their scores, from the highest
    PRIMARY KEY (terms, commitment)
) WITHOUT ROWID;

-- One call of predict.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    version TEXT NOT NULL,                -- of the program
    terms INTEGER NOT NULL REFERENCES terms,
    method TEXT NOT NULL,
    novelty_level REAL NOT NULL,
    confirm_share REAL NOT NULL,
    options TEXT NOT NULL,                -- JSON: the seed, and whatever else shaped the answers
    levels TEXT                           -- JSON list, by commitment, of working rates; NULL unless adapted
);

CREATE TABLE files (
    id INTEGER PRIMARY KEY,
    path TEXT NOT NULL,
    sha256 TEXT                           -- NULL for a pipe
);

-- A spectrum, a pooled sample or a row of probabilities.
CREATE TABLE subjects (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    content INTEGER NOT NULL,             -- a hash of what was scored
    repeats INTEGER REFERENCES subjects,  -- the first with this content and model, which alone counts
    name TEXT NOT NULL,                   -- its id in the table of answers
    sample TEXT,
    aliases TEXT,                         -- JSON list of other names that a sheet may use
    species TEXT,                         -- as it was given
    position TEXT,                        -- its spots, joined by |
    plate TEXT,
    acquired TEXT,                        -- by the instrument's clock
    spectra INTEGER NOT NULL,
    is_drawn INTEGER NOT NULL             -- 1 if it is in the random sample for confirmation
);
CREATE INDEX subjects_by_run ON subjects (run);
CREATE INDEX subjects_by_content ON subjects (content);

CREATE TABLE sources (
    subject INTEGER NOT NULL REFERENCES subjects,
    replicate INTEGER NOT NULL,
    file INTEGER NOT NULL REFERENCES files,
    member TEXT,                          -- its path inside an archive
    PRIMARY KEY (subject, replicate)
) WITHOUT ROWID;

CREATE TABLE answers (
    id INTEGER PRIMARY KEY,
    subject INTEGER NOT NULL REFERENCES subjects,
    target INTEGER NOT NULL,
    status TEXT NOT NULL,
    referral TEXT,
    decision TEXT,
    call TEXT,                            -- of the error bounds alone
    prediction INTEGER,                   -- NULL, like the rest but notes, if it was not scored
    prediction_set TEXT,                  -- JSON list of classes
    uncertainty REAL,
    epistemic REAL,
    aleatoric REAL,
    novelty_p REAL,
    taxon TEXT,
    rank TEXT,
    species INTEGER,                      -- whose calibration ruled
    unadapted_set TEXT,                   -- these three: what the calibration alone would have said,
    unadapted_call TEXT,                  -- if the run was adapted
    unadapted_referral TEXT,
    notes TEXT,                           -- JSON list
    probabilities BLOB,
    set_scores BLOB,
    bound_scores BLOB,
    UNIQUE (subject, target)
);

-- One call of confirm.
CREATE TABLE confirmations (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    version TEXT NOT NULL,
    sheet INTEGER NOT NULL REFERENCES files,
    after_run INTEGER NOT NULL REFERENCES runs  -- the latest at that time
);

-- An answer's latest row counts; any earlier ones were corrected.
CREATE TABLE results (
    answer INTEGER NOT NULL REFERENCES answers,
    confirmation INTEGER NOT NULL REFERENCES confirmations,
    label TEXT,                           -- NULL withdraws the result
    isolate INTEGER NOT NULL REFERENCES subjects,  -- the first of its replicates
    group_name TEXT,
    PRIMARY KEY (answer, confirmation)
) WITHOUT ROWID;
