"""The parts of stan_library.py, which compares every function of Stan's library with ours."""
