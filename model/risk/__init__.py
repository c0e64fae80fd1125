"""Exact risks."""
