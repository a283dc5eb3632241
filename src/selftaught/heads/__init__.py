"""From encoded samples to scores. A head sees arrays only."""
