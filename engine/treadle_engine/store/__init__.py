"""The SQLite store: schema, migration ledger, transactions, blobs and backups."""
