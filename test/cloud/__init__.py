"""Tests against servers on loopback: an object store, and catalogs."""
