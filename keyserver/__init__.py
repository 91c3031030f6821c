"""The key directory: a Litestar application on SQLite or PostgreSQL."""
