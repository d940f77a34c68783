"""Measures gort-echo beside its peers. loadtest/run.sh builds them and runs this package."""
