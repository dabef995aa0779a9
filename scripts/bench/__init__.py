"""Benchmarks of the app that is installed beside the Python that runs them. They need Linux."""
