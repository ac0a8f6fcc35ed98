"""The tables that each version of the store adds. A released one never changes."""

VERSION_1 = """
    CREATE TABLE shared (digest TEXT PRIMARY KEY, body BLOB NOT NULL);  -- model cards and letterheads
    CREATE TABLE runs (id INTEGER PRIMARY KEY, controls BLOB NOT NULL);
    CREATE TABLE results (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        run INTEGER NOT NULL REFERENCES runs,
        sample TEXT NOT NULL, patient TEXT NOT NULL, assay TEXT NOT NULL, model TEXT NOT NULL, evidence TEXT NOT NULL,
        call TEXT NOT NULL, score REAL, prevalence REAL, collected TEXT NOT NULL,
        scored_at TEXT NOT NULL, operator TEXT NOT NULL, lot TEXT NOT NULL,
        state TEXT NOT NULL CHECK (state IN ('draft', 'released', 'superseded', 'retracted')),
        lineage INTEGER,  -- the record of the first version
        version INTEGER NOT NULL, approver TEXT NOT NULL DEFAULT '', released_at TEXT NOT NULL DEFAULT '',
        amends INTEGER, reason TEXT NOT NULL DEFAULT '', retest_of INTEGER,
        letterhead TEXT NOT NULL REFERENCES shared,
        digest TEXT NOT NULL,
        words TEXT NOT NULL,  -- what a search looks through, besides the lot
        CHECK (state != 'released' OR evidence != 'simulated')
    );
    CREATE INDEX results_by_sample ON results (sample);
    CREATE INDEX results_by_patient ON results (patient);
    CREATE INDEX results_by_lineage ON results (lineage);
    CREATE TABLE contents (
        result INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
        card TEXT NOT NULL REFERENCES shared,
        body BLOB NOT NULL
    );
    CREATE TABLE files (sha256 TEXT PRIMARY KEY, content BLOB);
    CREATE TABLE result_files (
        result INTEGER REFERENCES results ON DELETE CASCADE, sha256 TEXT REFERENCES files, is_source INTEGER NOT NULL,
        PRIMARY KEY (result, sha256)
    ) WITHOUT ROWID;
    CREATE INDEX results_by_file ON result_files (sha256);
    CREATE TABLE mentions (name TEXT, sha256 TEXT, PRIMARY KEY (name, sha256)) WITHOUT ROWID;
    CREATE TABLE controls (
        id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL, sheet TEXT NOT NULL, target TEXT NOT NULL,
        ct REAL NOT NULL, lot TEXT NOT NULL, at TEXT NOT NULL,
        UNIQUE (sha256, sheet, target)
    );
    CREATE TABLE audit (
        id INTEGER PRIMARY KEY, at TEXT NOT NULL, who TEXT NOT NULL, account TEXT NOT NULL,
        action TEXT NOT NULL, result INTEGER
    );
    CREATE INDEX audit_by_result ON audit (result);
    -- Free text may name a patient, so it stands apart, where erasure can reach it.
    CREATE TABLE audit_details (audit INTEGER PRIMARY KEY REFERENCES audit, detail TEXT NOT NULL);

    CREATE TRIGGER audit_is_not_changed BEFORE UPDATE ON audit BEGIN SELECT RAISE(ABORT, 'append-only'); END;
    CREATE TRIGGER audit_is_not_cut BEFORE DELETE ON audit BEGIN SELECT RAISE(ABORT, 'append-only'); END;
    CREATE TRIGGER details_are_not_changed BEFORE UPDATE ON audit_details BEGIN SELECT RAISE(ABORT, 'append-only'); END;
    CREATE TRIGGER contents_are_not_changed BEFORE UPDATE ON contents BEGIN SELECT RAISE(ABORT, 'locked'); END;
    CREATE TRIGGER only_drafts_change BEFORE UPDATE OF
        sample, patient, call, score, prevalence, operator, lot, approver, released_at, reason, letterhead ON results
        WHEN OLD.state != 'draft' BEGIN SELECT RAISE(ABORT, 'locked'); END;
    CREATE TRIGGER states_move_forward BEFORE UPDATE OF state ON results
        WHEN OLD.state != 'draft' AND NEW.state IN ('draft', 'released') BEGIN SELECT RAISE(ABORT, 'locked'); END;
"""
VERSION_2 = """
    CREATE TABLE control_limits (
        id INTEGER PRIMARY KEY, target TEXT NOT NULL, lot TEXT NOT NULL, low REAL NOT NULL, high REAL NOT NULL,
        typed_by TEXT NOT NULL, at TEXT NOT NULL
    );
    CREATE TABLE control_runs (
        id INTEGER PRIMARY KEY, sha256 TEXT NOT NULL, sheet TEXT NOT NULL, target TEXT NOT NULL,
        ct REAL, wells TEXT NOT NULL, lot TEXT NOT NULL, lot_key TEXT NOT NULL, at TEXT NOT NULL,
        verdict TEXT NOT NULL CHECK (verdict IN ('accepted', 'no_limits', 'warning', 'rejected')), reason TEXT NOT NULL,
        low REAL, high REAL, limits_lot TEXT, limits_typed_by TEXT,  -- the limits that it met
        judged_after INTEGER NOT NULL,  -- for a verdict that a migration gave: the last result called without it
        counts INTEGER NOT NULL DEFAULT 1  -- 0 once its lot, wells or file have been corrected
    );
    CREATE INDEX control_runs_by_file ON control_runs (sha256);
    CREATE INDEX control_runs_by_lot ON control_runs (lot_key);
    CREATE TRIGGER limits_are_not_changed BEFORE UPDATE ON control_limits BEGIN SELECT RAISE(ABORT, 'locked'); END;
    CREATE TRIGGER verdicts_are_not_changed BEFORE UPDATE OF ct, lot, verdict, reason, low, high ON control_runs
        BEGIN SELECT RAISE(ABORT, 'locked'); END;
"""
VERSION_4 = """
    CREATE TABLE measurements (
        result INTEGER PRIMARY KEY REFERENCES results ON DELETE CASCADE,
        fingerprint TEXT NOT NULL, trainable INTEGER NOT NULL, body BLOB NOT NULL  -- in its test's own stored shape
    );
    CREATE TABLE diagnoses (  -- the latest counts
        id INTEGER PRIMARY KEY AUTOINCREMENT, result INTEGER NOT NULL REFERENCES results ON DELETE CASCADE,
        diagnosis TEXT NOT NULL CHECK (diagnosis IN ('', 'cancer', 'benign')), stage TEXT NOT NULL, grade TEXT NOT NULL
    );
    CREATE INDEX diagnoses_by_result ON diagnoses (result);
"""
VERSION_5 = """
    ALTER TABLE diagnoses ADD COLUMN from_sheet INTEGER NOT NULL DEFAULT 0;  -- as the result was scored with
    CREATE TABLE model_reports (model TEXT PRIMARY KEY, body BLOB NOT NULL);
    CREATE TABLE model_patients (
        model TEXT, sample TEXT, patient TEXT, collected TEXT, PRIMARY KEY (model, sample, patient, collected)
    ) WITHOUT ROWID;
"""
VERSION_6 = """
    ALTER TABLE runs RENAME TO control_states;
    ALTER TABLE results RENAME COLUMN run TO controls;
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT, token TEXT NOT NULL UNIQUE, started TEXT NOT NULL,
        title TEXT NOT NULL DEFAULT '', is_open INTEGER NOT NULL DEFAULT 0, is_planned INTEGER NOT NULL DEFAULT 0,
        body BLOB  -- NULL once a patient in it is erased, or its files have gone to another run
    );
    CREATE TABLE run_files (
        run INTEGER REFERENCES runs, sha256 TEXT, name TEXT, is_data INTEGER NOT NULL, PRIMARY KEY (run, sha256, name)
    ) WITHOUT ROWID;
    CREATE INDEX runs_by_file ON run_files (sha256);
    ALTER TABLE results ADD COLUMN run INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN instrument TEXT NOT NULL DEFAULT '';
    ALTER TABLE results ADD COLUMN changes TEXT NOT NULL DEFAULT '';
    ALTER TABLE results ADD COLUMN held INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN comment TEXT NOT NULL DEFAULT '';
    ALTER TABLE results ADD COLUMN needs_repeat INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE results ADD COLUMN name TEXT NOT NULL DEFAULT '';
    ALTER TABLE results ADD COLUMN patient_key TEXT NOT NULL DEFAULT '';  -- empty if the details were in doubt
    ALTER TABLE results ADD COLUMN sex TEXT NOT NULL DEFAULT '';
    ALTER TABLE results ADD COLUMN born TEXT NOT NULL DEFAULT '';
    CREATE INDEX results_by_run ON results (run);
    CREATE INDEX results_by_patient_key ON results (patient_key);
    CREATE INDEX drafts ON results (run) WHERE state = 'draft';
"""
VERSION_6_LOCKS = """
    CREATE TRIGGER patients_never_change BEFORE UPDATE OF sample, patient, patient_key, name, sex, born, run ON results
        BEGIN SELECT RAISE(ABORT, 'locked'); END;
    CREATE TRIGGER only_drafts_are_reviewed BEFORE UPDATE OF instrument, changes, held, comment ON results
        WHEN OLD.state != 'draft' BEGIN SELECT RAISE(ABORT, 'locked'); END;
"""
VERSION_7 = """
    CREATE TABLE model_states (  -- of the models that this lab has made. A model is known by its key
        model TEXT PRIMARY KEY, assay TEXT NOT NULL,
        state TEXT NOT NULL CHECK (state IN ('unverified', 'verified', 'suspended')), reason TEXT NOT NULL,
        made_after INTEGER NOT NULL DEFAULT 0,  -- the last result that there was when it was saved
        after_look INTEGER NOT NULL DEFAULT 0,  -- and the last failed look
        suspended_with TEXT,  -- the model that was contradicted, which may be this one
        failing_from INTEGER,  -- the first result that the failure may have reached
        suspended_after INTEGER  -- the last result that there was when it was found
    );
    CREATE TABLE model_samples (model TEXT, fingerprint TEXT, PRIMARY KEY (model, fingerprint)) WITHOUT ROWID;
    CREATE TABLE failed_looks (
        id INTEGER PRIMARY KEY, assay TEXT NOT NULL, digest TEXT NOT NULL UNIQUE, cancers TEXT NOT NULL,
        refuted_after INTEGER  -- if it found no signal at all, the last result that there was then
    );
    CREATE TABLE set_up_samples (  -- those of each test's last calibration that History does not hold
        assay TEXT NOT NULL, sample TEXT NOT NULL, patient TEXT NOT NULL, diagnosis TEXT NOT NULL,
        fingerprint TEXT NOT NULL, details BLOB NOT NULL, body BLOB NOT NULL, PRIMARY KEY (assay, sample)
    );
    CREATE TABLE set_up_limits (target TEXT PRIMARY KEY, low REAL NOT NULL, high REAL NOT NULL);
    ALTER TABLE results ADD COLUMN model_key TEXT NOT NULL DEFAULT '';
    ALTER TABLE results ADD COLUMN verified INTEGER NOT NULL DEFAULT 0;  -- its model was, when it was released
    ALTER TABLE results ADD COLUMN is_outdated INTEGER NOT NULL DEFAULT 0;  -- a draft of an earlier version's rules
    ALTER TABLE results ADD COLUMN markers_positive INTEGER;
    UPDATE results SET is_outdated = state = 'draft', markers_positive = call = 'positive';
    CREATE INDEX results_by_model ON results (model_key);
    CREATE TRIGGER only_verified_models_are_released BEFORE UPDATE OF state ON results
        WHEN NEW.state = 'released' AND NOT EXISTS (
            SELECT 1 FROM model_states WHERE model = NEW.model_key AND model_states.state = 'verified'
        ) BEGIN SELECT RAISE(ABORT, 'unverified'); END;
"""
