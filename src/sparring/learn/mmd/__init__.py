"""Learning a mixture that is hard to exploit, by magnetic mirror descent."""
