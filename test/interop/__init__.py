"""Tests against other implementations. A package, so that its modules may share names with those in sql/."""
