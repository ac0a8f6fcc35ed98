"""The lab's record: one SQLite file in the user's data folder."""
