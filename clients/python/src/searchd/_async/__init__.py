"""The routes. This code exists twice: _async is written by hand, and _sync is made from it."""
