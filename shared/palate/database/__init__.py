"""The database: connections, shared tables, and the journal that keeps services current."""
