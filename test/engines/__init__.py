"""Tests beside a real Flink and a real Spark."""
