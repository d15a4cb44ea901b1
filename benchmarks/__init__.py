"""Speed against other libraries, and the latency of user actions. Run with `make bench`."""
