"""Seeded random tables and summaries of them, for comparing the query engine with plain SQL."""
