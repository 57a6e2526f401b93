"""What every pass shares: the network, the job and its options, the targets, the errors and the limits."""
