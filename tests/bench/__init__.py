"""Benchmarks on a real API server."""
